-- Invented businesses. Every value comes from a hash of the row's number, so the rows are the same on each run.
CREATE MACRO draw(i, salt, n) AS (md5_number_lower(i || ':' || salt) % n)::INT;
CREATE MACRO pick(i, salt, choices) AS choices[1 + draw(i, salt, len(choices))];
CREATE MACRO some_day(i, salt) AS DATE '2026-05-20' - draw(i, salt, 1000);
CREATE MACRO some_time(i, salt) AS some_day(i, salt) + to_minutes(draw(i, salt + 1, 700));
CREATE TABLE rows AS SELECT range AS i FROM range(3000);

CREATE TABLE visits AS SELECT i AS visit_id, some_day(i, 1) AS visit_date, draw(i, 2, 400) AS patient_id,
  pick(i, 3, ['Cardiology', 'Oncology', 'Pediatrics', 'Emergency', 'Orthopedics']) AS department,
  pick(i, 4, ['Dr. Amara Singh', 'Dr. William Okafor', 'Dr. Lena Fischer', 'Dr. Tomas Reyes']) AS doctor,
  pick(i, 5, ['inpatient', 'outpatient', 'telehealth']) AS visit_type, pick(i, 6, ['attended', 'no_show', 'cancelled']) AS status,
  draw(i, 7, 90) AS age, draw(i, 8, 120) AS wait_min, 40 + draw(i, 9, 3000) AS cost, draw(i, 10, 9) = 0 AS readmitted FROM rows;

CREATE TABLE shipments AS SELECT i AS id, some_time(i, 11) AS shipped_at, some_time(i, 11) + to_days(draw(i, 13, 9)) AS delivered_at,
  pick(i, 14, ['DHL', 'FedEx', 'UPS', 'Maersk']) AS carrier, pick(i, 15, ['Rotterdam', 'Leeds', 'Lyon', 'New York']) AS origin,
  pick(i, 16, ['DE', 'FR', 'US', 'GB', 'ES']) AS dest_country, pick(i, 17, ['air', 'sea', 'road', 'rail']) AS mode,
  pick(i, 18, ['delivered', 'in_transit', 'delayed', 'lost']) AS status, draw(i, 19, 2000) AS weight_kg,
  draw(i, 20, 900000) AS freight_cents, draw(i, 21, 14) AS transit_days, 1 + draw(i, 22, 15) AS depot_id FROM rows;

CREATE TABLE bookings AS SELECT i AS booking_id, some_day(i, 23) AS booked_on, some_day(i, 23) + draw(i, 24, 120) AS check_in,
  pick(i, 25, ['Seaview Lodge', 'The Grand Marlow', 'Pinecrest Inn', 'Hotel Astoria']) AS hotel,
  pick(i, 26, ['single', 'double', 'suite']) AS room_type, pick(i, 27, ['direct', 'ota', 'corporate']) AS source,
  pick(i, 28, ['confirmed', 'confirmed', 'cancelled']) AS status, 1 + draw(i, 29, 10) AS nights, 60 + draw(i, 30, 300) AS nightly_rate,
  80 + draw(i, 31, 2500) AS revenue, 1 + draw(i, 32, 5) AS rating, draw(i, 33, 500) AS guest_id FROM rows;

CREATE TABLE employees AS SELECT i AS id, 'Employee ' || i AS name, pick(i, 34, ['Engineering', 'Sales', 'HR', 'Finance', 'Marketing']) AS dept,
  pick(i, 35, ['London', 'Berlin', 'Austin', 'Remote']) AS office, pick(i, 36, ['full_time', 'part_time', 'contractor']) AS contract,
  some_day(i, 37) AS hire_date, CASE WHEN draw(i, 38, 5) = 0 THEN some_day(i, 39) END AS left_on, 30000 + draw(i, 40, 150000) AS salary,
  pick(i, 41, ['F', 'M']) AS gender, DATE '1960-01-01' + draw(i, 42, 15000) AS birth_date, pick(i, 43, ['L3', 'L4', 'L5']) AS level
  FROM rows WHERE i < 400;

CREATE TABLE exams AS SELECT 'Student ' || draw(i, 44, 150) AS student, pick(i, 45, ['Maths', 'Physics', 'History', 'Biology']) AS subject,
  pick(i, 46, ['Northgate High', 'St Anne', 'Riverside Academy']) AS school, 7 + draw(i, 47, 5) AS grade, 2023 + draw(i, 48, 4) AS year,
  pick(i, 49, ['spring', 'autumn']) AS term, draw(i, 50, 101) AS score, draw(i, 51, 20) AS absences FROM rows;

CREATE TABLE energy AS SELECT month::DATE AS month, site, fuel, draw(month || site, 52, 9000) AS mwh, draw(month || site, 53, 60) AS downtime_hours,
  0.2 + draw(month || site, 54, 70) / 100 AS capacity_factor
  FROM generate_series(DATE '2024-01-01', DATE '2026-04-01', INTERVAL 1 MONTH) AS months(month),
  (VALUES ('Black Fell', 'wind'), ('Orton Moor', 'wind'), ('Sunny Acre', 'solar'), ('Glen Dam', 'hydro')) AS sites(site, fuel);

CREATE TABLE invoices AS SELECT i AS invoice_no, draw(i, 55, 40) AS vendor_id, some_day(i, 56) AS issued, some_day(i, 56) + 30 AS due_date,
  pick(i, 57, ['paid', 'paid', 'unpaid', 'disputed']) AS state, pick(i, 58, ['Travel', 'Software', 'Rent', 'Catering']) AS category,
  draw(i, 59, 20000) AS amount, pick(i, 60, ['EUR', 'USD', 'GBP']) AS currency FROM rows;
CREATE TABLE vendors AS SELECT i AS id, coalesce(['Norvik Ltd', 'Acorn Supplies', 'Bluebell Foods'][i + 1], 'Vendor ' || i) AS vendor,
  pick(i, 61, ['EMEA', 'APAC', 'Americas']) AS region, pick(i, 62, ['gold', 'silver', 'bronze']) AS tier FROM rows WHERE i < 40;

CREATE TABLE requests AS SELECT some_time(i, 63) AS ts, pick(i, 65, ['/login', '/search', '/checkout']) AS endpoint,
  pick(i, 66, ['prod', 'staging']) AS env, pick(i, 67, ['iOS', 'Android', 'Web']) AS platform, pick(i, 68, [200, 200, 404, 500]) AS status_code,
  draw(i, 69, 3000) AS latency_ms, draw(i, 70, 300) AS user_id FROM rows;

CREATE TABLE batters AS SELECT 'Player ' || (i % 60) AS player, pick(i % 60, 71, ['Otters', 'Red Kites', 'Miners']) AS team, 2023 + i // 60 AS season,
  5 + draw(i, 72, 300) AS at_bats, draw(i, 73, 5) + draw(i, 72, 300) // 4 AS hits, draw(i, 74, 30) AS home_runs, draw(i, 75, 25) AS errors,
  1 + draw(i, 76, 60) AS world_rank FROM rows WHERE i < 240;

CREATE TABLE rides AS SELECT i AS ride_id, some_time(i, 77) AS started_at, pick(i, 78, ['Canal Street', 'Union Square', 'Harbour Gate', 'Mill Lane']) AS station,
  pick(i, 79, ['member', 'casual']) AS rider_type, pick(i, 80, ['classic', 'ebike', 'cargo']) AS bike, 60 + draw(i, 81, 4000) AS duration_s,
  draw(i, 82, 200) / 10 AS km, draw(i, 83, 1500) / 100 AS fare FROM rows;

CREATE TABLE donations AS SELECT i AS id, 'Donor ' || draw(i, 84, 200) AS donor, some_day(i, 85) AS received, 5 + draw(i, 86, 3000) AS gift,
  pick(i, 87, ['Spring Appeal', 'Giving Tuesday', 'Gala 2025', 'Clean Water']) AS campaign, pick(i, 88, ['one_off', 'recurring']) AS kind,
  pick(i, 89, ['card', 'cheque', 'bank_transfer']) AS method, pick(i, 90, ['CA', 'NY', 'TX']) AS state FROM rows;

CREATE TABLE runs AS SELECT some_day(i, 91) AS run_date, pick(i, 92, ['Line A', 'Line B', 'Line C']) AS line, pick(i, 93, ['day', 'night']) AS shift,
  pick(i, 94, ['bolts', 'hinges', 'brackets']) AS part, 200 + draw(i, 95, 900) AS produced, draw(i, 96, 40) AS defects,
  pick(i, 97, ['Priya Nair', 'Tom Walsh', 'April Jones']) AS supervisor, draw(i, 98, 90) AS stop_min FROM rows;

CREATE TABLE listings AS SELECT i AS id, pick(i, 99, ['Old Town', 'Westfield', 'North Park', 'Docklands']) AS area, pick(i, 100, ['flat', 'house', 'studio']) AS type,
  1 + draw(i, 101, 5) AS bedrooms, 90000 + draw(i, 102, 900000) AS price, some_day(i, 103) AS listed, draw(i, 104, 200) AS days_on_market,
  pick(i, 105, ['for_sale', 'sold', 'withdrawn']) AS status, 25 + draw(i, 106, 200) AS sqm FROM rows WHERE i < 800;

CREATE TABLE claims AS SELECT i AS claim_id, some_day(i, 107) AS filed_date, pick(i, 108, ['auto', 'home', 'life', 'travel']) AS product,
  pick(i, 109, ['theft', 'flood', 'fire', 'collision']) AS cause, pick(i, 110, ['approved', 'denied', 'pending']) AS decision,
  draw(i, 111, 50000) AS payout, draw(i, 112, 60) AS days_to_settle, pick(i, 113, ['Kim Lee', 'Omar Haddad', 'Elizabeth Ward']) AS adjuster FROM rows;

CREATE TABLE flights AS SELECT some_day(i, 114) AS flight_date, pick(i, 115, ['LHR', 'JFK', 'AMS', 'CDG']) AS dep, pick(i, 116, ['LHR', 'JFK', 'AMS', 'CDG']) AS arr,
  pick(i, 117, ['Aerolux', 'Nordwind', 'SkyBee']) AS airline, draw(i, 118, 140) - 20 AS delay_min, draw(i, 119, 20) = 0 AS cancelled,
  80 + draw(i, 120, 100) AS pax, 180 AS seats FROM rows;
