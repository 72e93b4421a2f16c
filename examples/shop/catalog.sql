-- An invented shop.
CREATE TABLE products AS FROM (VALUES
    ('Squall rain shell', 'clothing', 149.00, 14, 'Waterproof jacket for rain and wet trails'),
    ('Drizzle overtrousers', 'clothing', 79.00, 0, 'Waterproof trousers for wet weather hiking'),
    ('Ember down parka', 'clothing', 289.00, 5, 'Warm insulated jacket for winter, snow and cold camps'),
    ('Moss fleece', 'clothing', 69.00, 31, 'Warm midlayer jacket for cool evenings'),
    ('Ridge wool socks', 'clothing', 19.00, 120, 'Warm merino socks for hiking'),
    ('Bog hiking boots', 'clothing', 175.00, 9, 'Waterproof boots for mud, snow and wet trails'),
    ('Heron trekking poles', 'equipment', 89.00, 22, 'Poles with grippy tips for wet, slippery trails'),
    ('Otter dry pack', 'equipment', 129.00, 7, 'Waterproof backpack for wet trails and river crossings'),
    ('Mudlark traction cleats', 'equipment', 45.00, 0, 'Spikes for ice and wet trails'),
    ('Wren daypack', 'equipment', 65.00, 18, 'Light backpack for a day of hiking'),
    ('Burrow two-person tent', 'equipment', 340.00, 0, 'Lightweight tent for camping and bikepacking'),
    ('Lodge family tent', 'equipment', 480.00, 3, 'Roomy tent for camping'),
    ('Dormouse sleeping bag', 'equipment', 95.00, 11, 'Warm three-season bag for camping'),
    ('Cloud sleeping pad', 'equipment', 72.00, 16, 'Inflatable pad for camping'),
    ('Spark camp stove', 'equipment', 54.00, 2, 'Compact gas stove for camping'),
    ('Firefly headlamp', 'accessories', 39.00, 44, 'Bright rechargeable lamp for trail running at night'),
    ('Fen gaiters', 'accessories', 35.00, 13, 'Keep mud and water out of boots on wet trails'),
    ('Spring water filter', 'accessories', 42.00, 27, 'Filter that screws onto a water bottle'),
    ('Dune sun hat', 'accessories', 28.00, 0, 'Wide brim that blocks the sun'),
    ('Rime gloves', 'accessories', 58.00, 8, 'Warm gloves for winter and ice climbing')
) AS product (name, category, price, in_stock, description);

CREATE TABLE help_articles AS FROM (VALUES
    ('Reset your password', 'account', 'If you forgot your login or are locked out, choose "Forgot password".'),
    ('Change or close your account', 'account', 'Edit your email address and marketing emails, or close the account, in your profile.'),
    ('Track an order', 'orders', 'Each order has a tracking link that shows where the parcel is.'),
    ('Change or cancel an order', 'orders', 'You can cancel an order or change its address until it is packed.'),
    ('Returns and exchanges', 'orders', 'Return or exchange anything unused within 60 days.'),
    ('Ways to pay', 'payments', 'We accept cards, bank transfers, discount codes and payment in three instalments.'),
    ('Charges, invoices and refunds', 'payments', 'A declined card may show as charged for a day. A refund takes five days.'),
    ('Delivery times and costs', 'shipping', 'Standard shipping is free and takes four days. Express delivery costs $12.'),
    ('Where we deliver', 'shipping', 'We ship to Europe and North America.')
) AS article (title, topic, body);
