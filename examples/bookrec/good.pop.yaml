facts:
  catalog:
    - {book: Emma, genre: romance}
    - {book: Persuasion, genre: romance}
    - {book: Jane Eyre, genre: romance}
    - {book: Kidnapped, genre: adventure}
    - {book: Treasure Island, genre: adventure}
    - {book: Moonfleet, genre: adventure}
  has_read:
    - {reader: ana, book: Emma}
    - {reader: ana, book: Persuasion}
    - {reader: ana, book: Kidnapped}
    - {reader: ben, book: Kidnapped}
    - {reader: ben, book: Moonfleet}
  recommended:
    - {reader: ana, book: Jane Eyre}
    - {reader: ben, book: Treasure Island}
