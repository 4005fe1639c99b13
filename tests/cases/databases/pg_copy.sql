--
-- PostgreSQL database dump
--

\restrict FD58dw0XijECfW8tMvvdNupDbBZ01YciBT2opCc73FT1WEfl7xoGQNYmFRaKrFj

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
-- Name: f(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.f() RETURNS void
    LANGUAGE plpgsql
    AS $$ begin perform 1; insert into aturan values (99, 2, 3, 1, 1); end $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: aturan; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.aturan (
    id integer NOT NULL,
    penyakit_id integer,
    gejala_id integer,
    cf numeric(3,2),
    user_id integer
);


--
-- Name: diagnosa; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.diagnosa (
    id integer NOT NULL,
    pasien_id integer,
    penyakit_id integer,
    gejala_id integer,
    cf numeric(3,2)
);


--
-- Name: gejala; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gejala (
    id integer NOT NULL,
    kode character varying(5),
    nama text,
    pertanyaan text
);


--
-- Name: nilai_user; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.nilai_user (
    id integer NOT NULL,
    keterangan text,
    nilai numeric(3,2)
);


--
-- Name: pasien; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pasien (
    id integer NOT NULL,
    nama text,
    alamat text
);


--
-- Name: penyakit; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.penyakit (
    id integer NOT NULL,
    kode character varying(5),
    nama text,
    solusi text,
    deleted_at date
);


--
-- Name: users; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.users (
    id integer NOT NULL,
    username text,
    password text
);


--
-- Data for Name: aturan; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.aturan (id, penyakit_id, gejala_id, cf, user_id) FROM stdin;
1	2	7	0.60	1
2	2	2	0.80	1
3	7	7	0.30	1
4	7	3	-0.50	1
5	9	7	0.90	1
6	2	44	0.90	1
\.


--
-- Data for Name: diagnosa; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.diagnosa (id, pasien_id, penyakit_id, gejala_id, cf) FROM stdin;
1	1	7	2	0.77
\.


--
-- Data for Name: gejala; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.gejala (id, kode, nama, pertanyaan) FROM stdin;
7	G1	daun kuning	Apakah daunnya "kuning"; atau pucat?
2	G2	batang d'arc lunak	\N
3	G3	suhu 30° ke atas	C:\\baru?
\.


--
-- Data for Name: nilai_user; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.nilai_user (id, keterangan, nilai) FROM stdin;
1	Tidak	0.00
2	Cukup yakin	0.60
3	Sangat yakin	1.00
\.


--
-- Data for Name: pasien; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.pasien (id, nama, alamat) FROM stdin;
1	SECRET-name	SECRET-street
\.


--
-- Data for Name: penyakit; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.penyakit (id, kode, nama, solusi, deleted_at) FROM stdin;
2	P1	busuk akar	<p>Kurangi air &amp; pupuk.</p>\n<ol><li>Cabut</li><li>Tanam <b>ulang</b></li></ol>	\N
7	P2	layu	\N	\N
9	P3	dihapus	\N	2025-01-31
\.


--
-- Data for Name: users; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.users (id, username, password) FROM stdin;
1	SECRET-login	SECRET's; -- hash
\.


--
-- Name: aturan aturan_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.aturan
    ADD CONSTRAINT aturan_pkey PRIMARY KEY (id);


--
-- Name: diagnosa diagnosa_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.diagnosa
    ADD CONSTRAINT diagnosa_pkey PRIMARY KEY (id);


--
-- Name: gejala gejala_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gejala
    ADD CONSTRAINT gejala_pkey PRIMARY KEY (id);


--
-- Name: nilai_user nilai_user_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.nilai_user
    ADD CONSTRAINT nilai_user_pkey PRIMARY KEY (id);


--
-- Name: pasien pasien_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pasien
    ADD CONSTRAINT pasien_pkey PRIMARY KEY (id);


--
-- Name: penyakit penyakit_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.penyakit
    ADD CONSTRAINT penyakit_pkey PRIMARY KEY (id);


--
-- Name: users users_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);


--
-- PostgreSQL database dump complete
--

\unrestrict FD58dw0XijECfW8tMvvdNupDbBZ01YciBT2opCc73FT1WEfl7xoGQNYmFRaKrFj

