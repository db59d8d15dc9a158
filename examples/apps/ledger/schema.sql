CREATE TABLE entries (deposit_id bigint PRIMARY KEY, account text NOT NULL, amount integer NOT NULL);
CREATE TABLE balances (account text PRIMARY KEY, total integer NOT NULL);
