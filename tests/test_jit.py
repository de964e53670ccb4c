from ltlsynth.jit import source_digest


def test_the_cache_key_follows_a_helper_in_another_file(tmp_path):
    (tmp_path / "ltlsynth").mkdir()
    (tmp_path / "ltlsynth/top.py").write_text("from ltlsynth.jit import kernel\nfrom ltlsynth.low import one\n")
    digests = set()
    for value in (1, 2):
        (tmp_path / "ltlsynth/low.py").write_text(f"from ltlsynth.jit import helper\none = {value}\n")
        source_digest.cache_clear()
        digests.add(source_digest("ltlsynth.top", tmp_path))
    assert len(digests) == 2
