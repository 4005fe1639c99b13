-- The other files here are what mariadb-dump, pg_dump and sqlite3 made of this one.
CREATE TABLE users (id integer PRIMARY KEY, username text, password text);
CREATE TABLE pasien (id integer PRIMARY KEY, nama text, alamat text);
CREATE TABLE gejala (id integer PRIMARY KEY, kode varchar(5), nama text, pertanyaan text);
CREATE TABLE penyakit (id integer PRIMARY KEY, kode varchar(5), nama text, solusi text, deleted_at date);
CREATE TABLE aturan (id integer PRIMARY KEY, penyakit_id integer, gejala_id integer, cf decimal(3,2), user_id integer);
CREATE TABLE diagnosa (id integer PRIMARY KEY, pasien_id integer, penyakit_id integer, gejala_id integer, cf decimal(3,2));
CREATE TABLE nilai_user (id integer PRIMARY KEY, keterangan text, nilai decimal(3,2));
INSERT INTO users VALUES (1, 'SECRET-login', 'SECRET''s; -- hash');
INSERT INTO pasien VALUES (1, 'SECRET-name', 'SECRET-street');
INSERT INTO gejala VALUES (7, 'G1', 'daun kuning', 'Apakah daunnya "kuning"; atau pucat?'),
    (2, 'G2', 'batang d''arc lunak', NULL), (3, 'G3', 'suhu 30° ke atas', 'C:\baru?');
INSERT INTO penyakit VALUES
    (2, 'P1', 'busuk akar', '<p>Kurangi air &amp; pupuk.</p>
<ol><li>Cabut</li><li>Tanam <b>ulang</b></li></ol>', NULL),
    (7, 'P2', 'layu', NULL, NULL), (9, 'P3', 'dihapus', NULL, '2025-01-31');
INSERT INTO aturan VALUES (1, 2, 7, 0.6, 1), (2, 2, 2, 0.8, 1), (3, 7, 7, 0.3, 1), (4, 7, 3, -0.5, 1),
    (5, 9, 7, 0.9, 1), (6, 2, 44, 0.9, 1);
INSERT INTO diagnosa VALUES (1, 1, 7, 2, 0.77);
INSERT INTO nilai_user VALUES (1, 'Tidak', 0), (2, 'Cukup yakin', 0.6), (3, 'Sangat yakin', 1);
