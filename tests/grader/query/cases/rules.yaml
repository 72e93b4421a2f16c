format: 1
columns:
  loads.status:
    codes:
      1: on time
      2: [delayed, late]
  span: {unit: minutes}
  skids: {meaning: pallets on the load}
aliases:
  the Smoke: London
required_filters:
  - {table: orders, column: is_test, values: false, unless: test}
  - {table: invoices, column: state, values: [paid], when: [revenue]}
  - {table: users, column: deleted_at, is_null: true}
  - {table: events, column: tenant}
minimums:
  - when: [rate, percentage]
    of: attempts
    at_least: 30
