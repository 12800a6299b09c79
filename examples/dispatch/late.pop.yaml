facts:
  dispatch:
    - {shipment: S-1, warehouse: Ghent, destination: Basel, start: 2027-03-01, due: 2027-03-04}
    - {shipment: S-2, warehouse: Ghent, destination: Hull, start: 2027-03-01, due: 2027-03-10}
