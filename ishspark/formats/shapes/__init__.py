"""How records hold items: their names, their nesting and the forms of their options."""
