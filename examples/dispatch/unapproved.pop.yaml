facts:
  dispatch:
    - {shipment: S-1, warehouse: Hull, destination: Basel, start: 2027-03-01, due: 2027-03-04}
