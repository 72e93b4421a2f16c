-- Half a year of a bicycle shop's orders. Arithmetic on the order's number stands in for chance, so it never changes.
CREATE TABLE orders AS
WITH products(slot, category, price) AS (
    VALUES (0, 'Bikes', 640.00), (1, 'Helmets', 55.00), (2, 'Helmets', 70.00), (3, 'Lights', 24.50),
           (4, 'Lights', 31.00), (5, 'Lights', 18.00), (6, 'Locks', 42.00)
)
SELECT
    n AS order_id,
    DATE '2025-01-01' + floor(181 * pow(n / 1201, 0.8))::INTEGER AS ordered_on,
    ['Leeds', 'Leeds', 'Leeds', 'Leeds', 'Leeds', 'Bristol', 'Bristol', 'Bristol', 'York', 'York', 'Bath'][1 + n * 5 % 11] AS store,
    category,
    (price * (1 + (n % 13 = 0)::INTEGER))::DECIMAL(10, 2) AS amount,
    n % (9 + 4 * slot) = 1 AS returned
FROM range(1, 1201) AS numbers(n)
JOIN products ON slot = n * 3 % 7;
