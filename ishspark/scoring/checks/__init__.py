"""What sends responses to a person, whatever their scores: alerts, copies, games and drift."""
