-- Small made-up tables, in SQL that DuckDB and SQLite both run. `n` is a list of numbers to draw rows from.
CREATE TABLE n AS WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 400) SELECT i FROM c;
CREATE TABLE departments (id INTEGER PRIMARY KEY, name TEXT, budget INTEGER);
CREATE TABLE employees (id INTEGER PRIMARY KEY, name TEXT, department_id INTEGER REFERENCES departments(id), manager_id INTEGER, salary INTEGER);
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, country TEXT, age INTEGER, credit_limit INTEGER, rep_id INTEGER REFERENCES employees(id));
CREATE TABLE customer_profiles (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers(id), tier TEXT);
CREATE TABLE addresses (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers(id), city TEXT, is_primary BOOLEAN);
CREATE TABLE categories (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, category_id INTEGER REFERENCES categories(id), price INTEGER, weight INTEGER, units_in_stock INTEGER);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers(id), status TEXT, placed_at TIMESTAMP, ship_date DATE, total INTEGER, freight INTEGER);
CREATE TABLE order_items (order_id INTEGER REFERENCES orders(id), line_no INTEGER, product_id INTEGER REFERENCES products(id), quantity INTEGER, PRIMARY KEY (order_id, line_no));
CREATE TABLE payments (id INTEGER PRIMARY KEY, order_id INTEGER NOT NULL REFERENCES orders(id), method TEXT, amount INTEGER);
CREATE TABLE reviews (id INTEGER PRIMARY KEY, product_id INTEGER REFERENCES products(id), stars INTEGER);
CREATE TABLE tickets (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers(id), minutes INTEGER);
CREATE TABLE planes (tailnum TEXT PRIMARY KEY, manufacturer TEXT, seats INTEGER);
CREATE TABLE weather (origin TEXT, day INTEGER, hour INTEGER, rain INTEGER, PRIMARY KEY (origin, day, hour));
CREATE TABLE flights (id INTEGER PRIMARY KEY, tailnum TEXT REFERENCES planes(tailnum), origin TEXT, day INTEGER, hour INTEGER, distance INTEGER);
CREATE TABLE Student (StudentId INTEGER PRIMARY KEY, Name TEXT, Gpa DOUBLE);
CREATE TABLE Course (CourseId INTEGER PRIMARY KEY, Title TEXT, Subject TEXT, Credits INTEGER);
CREATE TABLE Enrollment (StudentId INTEGER REFERENCES Student(StudentId), CourseId INTEGER REFERENCES Course(CourseId), Mark INTEGER, PRIMARY KEY (StudentId, CourseId));

INSERT INTO departments SELECT i, 'Department ' || i, 1000 * i FROM n WHERE i <= 4;
INSERT INTO employees SELECT i, 'Employee ' || i, 1 + i * i % 3, CASE WHEN i > 2 THEN 1 + i % 2 END, 100 * (1 + i % 5) FROM n WHERE i <= 11;
INSERT INTO customers SELECT i, 'Customer ' || i, CASE i % 3 WHEN 0 THEN 'France' WHEN 1 THEN 'Spain' ELSE 'Chile' END, 20 + i * 7 % 45, 50 * (1 + i % 4), 1 + i % 5 FROM n WHERE i <= 30;
INSERT INTO customer_profiles SELECT i, i, CASE WHEN i % 4 = 0 THEN 'gold' ELSE 'silver' END FROM n WHERE i <= 30;
INSERT INTO addresses SELECT i, 1 + (i - 1) % 30, 'City ' || (i % 5), i <= 30 FROM n WHERE i <= 45;
INSERT INTO categories VALUES (1, 'Tents'), (2, 'Boots'), (3, 'Maps');
INSERT INTO products SELECT i, 'Product ' || i, 1 + i * i % 7 % 3, 5 + 3 * i, 1 + i % 4, i * 11 % 17 FROM n WHERE i <= 14;
INSERT INTO orders SELECT i, CASE WHEN i <> 7 THEN 1 + (i * i + i * i * i % 7) % 23 END, CASE WHEN i % 5 = 0 THEN 'refunded' ELSE 'completed' END,
    '2026-0' || (1 + i % 4) || '-' || (CASE WHEN i % 8 = 3 THEN 30 ELSE 10 + i % 18 END) || ' 1' || (i % 10) || ':30:00',
    CASE WHEN i % 9 > 0 THEN '2026-04-' || (10 + i % 21) END, 40 + i * 13 % 50, 2 + i % 7 FROM n WHERE i <= 80;
INSERT INTO order_items SELECT o.i, l.i, 1 + (o.i * 5 + l.i) % 12, 1 + (o.i + l.i) % 4 FROM n o, n l WHERE o.i <= 80 AND l.i <= 1 + o.i % 4;
INSERT INTO payments SELECT i, 1 + (i - 1) % 70, CASE WHEN i % 3 = 0 THEN 'cash' ELSE 'card' END, 10 + i % 31 FROM n WHERE i <= 100;
INSERT INTO reviews SELECT i, 1 + i * i % 11, 1 + i * 3 % 5 FROM n WHERE i <= 40;
INSERT INTO tickets SELECT i, 1 + i * 3 % 17, 5 + i % 9 FROM n WHERE i <= 41;
INSERT INTO planes SELECT 'N' || i, CASE WHEN i % 2 = 0 THEN 'Alder' ELSE 'Birch' END, 50 + 10 * i FROM n WHERE i <= 9;
INSERT INTO weather SELECT o.origin, d.i, h.i, (d.i + h.i) % 3 FROM (SELECT 'LHR' AS origin UNION SELECT 'CDG') o, n d, n h WHERE d.i <= 5 AND h.i <= 4;
INSERT INTO flights SELECT i, 'N' || (1 + i * i % 7), CASE WHEN i % 3 = 0 THEN 'LHR' ELSE 'CDG' END, 1 + i % 5, 1 + i % 4, 300 + i * 17 % 400 FROM n WHERE i <= 60;
INSERT INTO Student SELECT i, 'Student ' || i, 2 + i % 9 * 0.25 FROM n WHERE i <= 20;
INSERT INTO Course SELECT i, 'Course ' || i, CASE WHEN i IN (1, 3) THEN 'Physics' ELSE 'History' END, 2 + i % 3 FROM n WHERE i <= 7;
INSERT INTO Enrollment SELECT s.i, c.i, 40 + s.i * c.i * 7 % 55 FROM n s, n c WHERE s.i <= 18 AND c.i <= 6 AND (s.i + c.i * c.i) % (2 + s.i % 3) = 0;
DROP TABLE n;
