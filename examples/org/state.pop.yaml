facts:
  manages:
    - {boss: ann, report: bob}
    - {boss: bob, report: cy}
    - {boss: bob, report: dee}
  claim:
    - {person: bob, amount: 120.50}
    - {person: cy, amount: 80}
    - {person: dee, amount: 310}
  on_leave:
    - {person: bob}
