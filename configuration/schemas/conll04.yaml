relations:
  Work_For:
    subject: Peop
    object: Org
    says: ["{subject} worked for {object}.", "{subject} is with {object}."]
  Live_In:
    subject: Peop
    object: Loc
    says:
      - "{subject} lives in {object}."
      - "{subject} is from {object}."
      - "{subject} is an official of {object}."
  OrgBased_In:
    subject: Org
    object: Loc
    says:
      - "{subject} is in {object}."
      - "{subject} is from {object}."
      - "{subject} reports from {object}."
  Located_In: {subject: Loc, object: Loc, says: "{subject} is a place in {object}."}
  Kill:
    subject: Peop
    object: Peop
    says: ["{subject} killed {object}.", "{subject} is linked to the killing of {object}."]
types:
  Peop: a person
  Org: an organisation
  Loc: a place
