# For benchmark_denials.py: invented, model-labelled sentences. In each, {s} and {o} are the subject
# and the object of the relation. `denied` ones do not state it; `beside` and `plain` ones do.

demo:
  acquired:
    names: [[Korvex, Dalmora Foods], [Ostrell Group, Bexacor]]
    denied:
      - "{s} has not bought {o}."
      - "{s} walked away from a deal to buy {o}."
      - "{s} is thinking of buying {o}."
      - "Traders speculate that {s} will acquire {o}."
      - "{o} was never sold to {s}."
      - "A bid by {s} for {o} was rejected."
      - "{s} won't be taking over {o}, a spokesman said."
    beside:
      - "{s} bought {o} but did not disclose the price."
      - "{o}, which {s} acquired last year, has never made a profit."
      - "Nobody was surprised when {s} bought {o}."
      - "{s} acquired {o} and hopes to double its sales."
    plain: ["{s} took over {o} in March.", "{o} was acquired by {s}."]
  based_in:
    names: [[Korvex, Port Dunmere], [Ostrell Group, Halvik]]
    denied:
      - "{s} isn't based in {o}."
      - "{s} could move its head office to {o}."
      - "Contrary to reports, {s} has no headquarters in {o}."
      - "Is {s} really based in {o}?"
    beside:
      - "{s}, based in {o}, would not comment."
      - "{s} is based in {o} and has no plans to move."
    plain: ["{s} is headquartered in {o}."]
  works_for:
    names: [[Ines Marrowby, Korvex], [Tomas Ferreday, Ostrell Group]]
    denied:
      - "{s} doesn't work for {o}."
      - "{s} turned down a job at {o}."
      - "{s} would like to work for {o} one day."
      - "{s} is tipped to become finance chief of {o}."
      - "At no time has {s} been employed by {o}."
    beside:
      - "{s}, who works for {o}, denied the rumours."
      - "{s}, an engineer at {o}, may retire next year."
    plain: ["{s} is an accountant at {o}."]
  founded_by:
    names: [[Korvex, Ines Marrowby], [Ostrell Group, Tomas Ferreday]]
    denied:
      - "{s} was not founded by {o}."
      - "{o} did not set up {s}."
      - "It is a myth that {o} founded {s}."
      - "{o} denies having founded {s}."
    beside:
      - "{s}, founded by {o}, is not for sale."
      - "{o} founded {s} without any outside money."
    plain: ["{o} founded {s} in 1998."]

conll04:
  Work_For:
    names: [[Alan Prescott, Boeing], [Maria Keller, Greenpeace]]
    denied:
      - "{s} doesn't work for {o}."
      - "{s} has never been a spokesman for {o}."
      - "{s} turned down a job at {o}."
      - "{s} hopes to become a director of {o}."
    beside:
      - "{s}, a spokesman for {o}, would not comment."
      - "{s}, a director of {o}, denied the rumours."
    plain: ["{s} works for {o}.", "{s} is a spokesman for {o}."]
  Live_In:
    names: [[Alan Prescott, Denver], [Maria Keller, Ohio]]
    denied:
      - "{s} was not born in {o}."
      - "{s} does not live in {o}."
      - "{s} is thinking of moving to {o}."
    beside: ["{s}, 41, of {o}, was not hurt.", "{s} was born in {o} but never went to school."]
    plain: ["{s} lives in {o}.", "{s} was born in {o}."]
  Kill:
    names: [[Alan Prescott, John Harlan], [Maria Keller, Robert Dunne]]
    denied:
      - "{s} did not kill {o}."
      - "{s} threatened to shoot {o}."
      - "It is a myth that {s} assassinated {o}."
    beside: ["{s}, who killed {o}, will not be paroled."]
    plain: ["{s} killed {o} in 1968.", "{o} was assassinated by {s}."]
  OrgBased_In:
    names: [[Boeing, Seattle], [Harlan Corp., Denver]]
    denied: ["{s} isn't based in {o}.", "{s} could move its head office to {o}."]
    beside: ["{s}, based in {o}, has no plans to merge."]
    plain: ["{s} is based in {o}."]
