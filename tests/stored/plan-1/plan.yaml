format: 1
policy: priority
policies:
  weight_kg: mean
priority: [crm, shop]
sources:
  - name: crm
    columns:
      - column: cust-id
      - column: name
      - column: email
      - column: city
      - column: dob
      - column: tier
      - column: weight_kg
      - column: balance
  - name: billing
    key: [cust-id]
    reason: They share 8 keys.
    columns:
      - column: 'Cust #'
        into: cust-id
        prefix: ''
        reason: It is the key.
      - column: Tier
        into: tier
        codes:
          '1': A
          '2': B
          '3': C
        reason: In 7 matched rows, each code goes with one of the other's.
      - column: Weight (lb)
        into: weight_kg
        reason: 7 of 7 matched rows agree. It is converted from lb to kg.
      - column: Age
      - column: City
        into: city
        reason: 7 of 8 matched rows agree.
      - column: Balance
        into: balance
        factor: 1.087
        reason: It is in €, not $. To merge them, give the rate as `factor`.
  - name: shop
    similar: [name, city, dob]
    reason: It has no key in common with the sources before it.
    joined:
      name: [firstName, lastName]
    columns:
      - column: firstName
      - column: lastName
      - column: birthDate
        into: dob
        date_order: dmy
        reason: The names match.
      - column: town
        into: city
        reason: The names match.
      - column: newsletter
      - column: name
        into: name
        reason: The names match.
    pairs:
      - this: Jonas Becker | Derby | 1961-03-02
        that: Jonas Becker | Derby | 1989-10-06
        reason: They are alike, but they differ in "dob".
  - name: orders
    grain: finer
    key: [cust-id]
    dated_by: day
    reason: They share 2 keys.
    months:
      month: day
    columns:
      - column: customer
        into: cust-id
        reason: It is the key.
      - column: day
        summaries: [min, max]
      - column: amount
        summaries: [sum, mean]
ages:
  - age: Age
    born: dob
    as_of: '2024-07-06'
    reason: 8 of 8 ages fit the date of birth from 2024-06-12 to 2024-07-31.
