--
-- PostgreSQL database dump
--

\restrict hgfUd00aMG9TZXVRXvWQ282nhgH1Wz3Ary6QhaV0r1MGHUAMcSaAJe20zeVvuM8

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Data for Name: aturan; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.aturan (id, penyakit_id, gejala_id, cf, user_id) VALUES (1, 2, 7, 0.60, 1);
INSERT INTO public.aturan (id, penyakit_id, gejala_id, cf, user_id) VALUES (2, 2, 2, 0.80, 1);
INSERT INTO public.aturan (id, penyakit_id, gejala_id, cf, user_id) VALUES (3, 7, 7, 0.30, 1);
INSERT INTO public.aturan (id, penyakit_id, gejala_id, cf, user_id) VALUES (4, 7, 3, -0.50, 1);
INSERT INTO public.aturan (id, penyakit_id, gejala_id, cf, user_id) VALUES (5, 9, 7, 0.90, 1);
INSERT INTO public.aturan (id, penyakit_id, gejala_id, cf, user_id) VALUES (6, 2, 44, 0.90, 1);


--
-- Data for Name: diagnosa; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.diagnosa (id, pasien_id, penyakit_id, gejala_id, cf) VALUES (1, 1, 7, 2, 0.77);


--
-- Data for Name: gejala; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gejala (id, kode, nama, pertanyaan) VALUES (7, 'G1', 'daun kuning', 'Apakah daunnya "kuning"; atau pucat?');
INSERT INTO public.gejala (id, kode, nama, pertanyaan) VALUES (2, 'G2', 'batang d''arc lunak', NULL);
INSERT INTO public.gejala (id, kode, nama, pertanyaan) VALUES (3, 'G3', 'suhu 30° ke atas', 'C:\baru?');


--
-- Data for Name: nilai_user; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.nilai_user (id, keterangan, nilai) VALUES (1, 'Tidak', 0.00);
INSERT INTO public.nilai_user (id, keterangan, nilai) VALUES (2, 'Cukup yakin', 0.60);
INSERT INTO public.nilai_user (id, keterangan, nilai) VALUES (3, 'Sangat yakin', 1.00);


--
-- Data for Name: pasien; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.pasien (id, nama, alamat) VALUES (1, 'SECRET-name', 'SECRET-street');


--
-- Data for Name: penyakit; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.penyakit (id, kode, nama, solusi, deleted_at) VALUES (2, 'P1', 'busuk akar', '<p>Kurangi air &amp; pupuk.</p>
<ol><li>Cabut</li><li>Tanam <b>ulang</b></li></ol>', NULL);
INSERT INTO public.penyakit (id, kode, nama, solusi, deleted_at) VALUES (7, 'P2', 'layu', NULL, NULL);
INSERT INTO public.penyakit (id, kode, nama, solusi, deleted_at) VALUES (9, 'P3', 'dihapus', NULL, '2025-01-31');


--
-- Data for Name: users; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.users (id, username, password) VALUES (1, 'SECRET-login', 'SECRET''s; -- hash');


--
-- PostgreSQL database dump complete
--

\unrestrict hgfUd00aMG9TZXVRXvWQ282nhgH1Wz3Ary6QhaV0r1MGHUAMcSaAJe20zeVvuM8

