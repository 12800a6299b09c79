# The approved warehouses and their routes. The model pins this file's SHA-256.
population:
  source: fixture
  covers: [approved, route]
facts:
  approved:
    - {warehouse: Leeds, window: 3}
    - {warehouse: Ghent, window: 5}
  route:
    - {from: Leeds, to: Hull}
    - {from: Hull, to: Rotterdam}
    - {from: Ghent, to: Rotterdam}
    - {from: Rotterdam, to: Basel}
