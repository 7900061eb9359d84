"""Everyday words that rewording swaps for one another. Model-written; no subject's own terms."""

_GROUPS = """
    find determine identify compute calculate ascertain solve evaluate select choose recognize
    argue claim contend assert maintain propose suggest posit believe say declare opine
    show indicate demonstrate reveal illustrate depict reflect display exhibit portray exemplify
    describe characterize define explain express represent denote mean signify imply refer
    cause lead produce result trigger induce provoke prompt generate create spark contribute
    effect consequence outcome impact influence affect repercussion
    reason rationale motive factor
    purpose goal aim objective intent intention function role
    main primary principal chief major key central mainly primarily predominantly fundamental
    important significant crucial essential vital importance significance notable
    emphasize stress highlight underline underscore focus
    view opinion perspective viewpoint belief stance standpoint sentiment attitude position
    idea concept notion theory principle thought
    passage excerpt text paragraph extract quote quotation document
    author writer speaker
    support back endorse favor advocate promote uphold agree champion
    oppose resist reject criticize disagree object challenge
    similar alike comparable resemble akin parallel mirror align analogous
    different distinct differ unlike contrast distinguish various diverse
    change alter modify shift transform transition convert
    increase rise grow raise growth expand boost surge elevate enhance
    decrease fall decline reduce drop lower diminish lessen reduction
    begin start commence initiate originate launch onset emerge
    end finish stop cease conclude terminate halt
    use employ utilize apply usage
    make build construct form establish develop
    help assist aid facilitate enable allow permit let
    prevent avoid hinder block inhibit
    need require necessary necessitate demand
    get receive acquire gain earn attain achieve
    give provide offer supply grant
    contain include comprise possess consist involve encompass
    happen occur arise transpire
    study research investigation survey analysis examine investigate
    method way approach technique strategy means procedure manner process
    type kind sort category class variety
    part component element portion aspect feature characteristic trait attribute property
    example instance case illustration
    problem issue difficulty trouble concern
    situation circumstance condition context scenario setting
    period era time age epoch
    place area region location site zone
    country nation
    city town urban
    people person individual human
    child children kid youngster
    woman female lady
    man male gentleman
    doctor physician clinician
    drug medicine medication pill tablet
    disease illness sickness disorder ailment
    pain ache hurt sore discomfort
    treat cure remedy therapy treatment manage
    job work occupation employment labor profession
    company firm business corporation enterprise
    buy purchase
    movie film
    large big great huge vast
    small little tiny minor
    fast quick rapid swift
    common usual typical normal frequent often generally
    likely probable probably possible
    correct true accurate right valid
    wrong false incorrect untrue inaccurate invalid
    modern contemporary current recent present
    before prior precede earlier previous
    after subsequent later
    link connect associate relate tie correlate
    call name term label title
    consider regard see perceive deem think
    keep retain preserve sustain
    answer response reply reaction respond
    number amount quantity count
    every each all
    assume suppose assumption presume
    new novel
    global worldwide international
    weakness flaw deficiency shortcoming drawback
    advantage benefit merit
    understand interpret comprehend
    directly closely clearly
    mention cite
    equal equivalent same identical
    maximum highest greatest largest biggest
    minimum lowest smallest
    try attempt strive seek
    not except
    zero 0
    two 2
    three 3
    four 4
    five 5
    six 6
    seven 7
    eight 8
    nine 9
    ten 10
"""
SYNONYMS = [line.split() for line in _GROUPS.strip().splitlines()]
