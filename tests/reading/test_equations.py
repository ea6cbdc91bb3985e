import numpy as np
import pandas as pd
import pytest

import pbcm_dask as pb

BRANCHES = """old hit Do
old hit (1-Do)*g
old miss (1-Do)*(1-g)
new fa (1-Dn)*g
new cr (1-Dn)*(1-g)
new cr Dn
"""
TREE = pb.mpt(BRANCHES, ["Dn = Do"])
SYNTHETIC = {"id": [1, 2], "cr": [45, 30], "hit": [80, 50], "fa": [5, 20], "miss": [20, 50]}


@pytest.mark.parametrize(
    "text",
    [
        BRANCHES,
        "6\n" + BRANCHES,
        "Two high threshold\n" + BRANCHES,
        "old new model\n\n" + BRANCHES + "\n\n",
        "#### title\n# more\n" + BRANCHES.replace("\n", " # a branch\r\n"),
        "6\n" + BRANCHES.replace(" ", "\t").replace("-", " - ").replace("*", " * "),
        "tree;category;equation\n" + BRANCHES.replace(" ", ";"),
        BRANCHES.replace("old hit Do\nold hit", "old hit Do +"),
        BRANCHES.replace("new cr Dn", "new cr .5*Dn^2/Dn\nnew cr 0.5*Dn"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_means_the_same_however_it_is_laid_out(text, encoding, tmp_path):
    (path := tmp_path / "2htm.eqn").write_bytes(text.encode(encoding))
    tree = pb.mpt(path)
    assert (tree.name, tree.parameters) == ("2htm", ("Do", "g", "Dn"))
    found = tree(category=["hit", "miss", "fa", "cr"], Do=0.6, Dn=0.2, g=0.25)
    np.testing.assert_allclose(found, [0.7, 0.3, 0.2, 0.8])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("new cr Dn\n", "", "tree 'new' do not sum to 1"),
        ("old miss (1-Do)", "old miss (1-D0)", "tree 'old' do not sum to 1"),
        ("new fa (1-Dn)*g", "new fa (1-Dn)g", "line 4"),
        ("new fa (1-Dn)*g", "new fa pnorm(g)", "line 4"),
        ("new fa (1-Dn)*g", "new fa", "line 4"),
        ("new cr Dn", "new cr 0,5*Dn", "line 6"),
        (BRANCHES, "a title\n", "no branches"),
    ],
)
def test_a_faulty_tree_is_refused_with_its_place(old, new, message):
    with pytest.raises(pb.PbcmError, match=message):
        pb.mpt(BRANCHES.replace(old, new))


def test_names_that_python_lacks_are_respelled():
    tree = pb.mpt(BRANCHES.replace("Do", "D.o").replace("g", "lambda"), "lambda = .5")
    assert tree.settings == {"D_o": "(0, 1)", "Dn": "(0, 1)", "lambda_": "0.5"}


def test_restrictions_are_ties_constants_and_orders(tmp_path):
    (path := tmp_path / "restrictions.txt").write_text("# ours\nDo > Dn\n\ng=0.5\n")
    assert (
        pb.mpt(BRANCHES, path).settings
        == pb.mpt(BRANCHES).using(g=0.5).ordered("Dn", "Do").settings
    )
    assert pb.mpt(BRANCHES, ["Do = Dn = g"]).parameters == ("g",)
    for wrong, message in [("g = 2", "0 to 1"), ("g <= Do", "no restriction"), ("G = 1", "'G'")]:
        with pytest.raises(pb.PbcmError, match=message):
            pb.mpt(BRANCHES, [wrong])


def test_wide_long_and_numbered_data_give_the_closed_form():
    long = pd.DataFrame(SYNTHETIC).melt("id", var_name="answer", value_name="n")
    long["kind"] = np.where(long.answer.isin(["hit", "miss"]), "Old", "New")
    text = BRANCHES.replace("old", "1").replace("new", "2")
    for number, name in zip([9, 10, 11, 12], ["hit", "miss", "fa", "cr"], strict=True):
        text = text.replace(name, str(number))
    numbered = pb.mpt(text, "Dn = Do")
    for model, given in [
        (TREE, {"data": SYNTHETIC}),
        (TREE, {"data": long, "x": {"tree": "kind", "category": "answer"}, "counts": "n"}),
        (numbered, {"data": SYNTHETIC, "counts": ["hit", "miss", "fa", "cr"]}),
    ]:
        fits = pb.fit(model, **given, by="id")
        np.testing.assert_allclose(fits.estimate[:, 0], [[0.7, 1 / 3], [0.1, 4 / 9]], atol=1e-5)
        assert (fits.path, fits.df.sum()) == ("batched", 0)


def test_counts_that_are_not_whole_trees_are_refused():
    for given, message in [
        ({"noise": pb.Multinomial()}, "one Multinomial group holds each category"),
        ({"counts": ["hit", "miss", "fa", "id"]}, "which category each count belongs to"),
    ]:
        with pytest.raises(pb.PbcmError, match=message):
            pb.fit(TREE, data=pd.DataFrame(SYNTHETIC)[:1], **given)


def test_broeder_and_schuetz_give_mptinrs_figures(reference_data):
    text = BRANCHES.replace("hit", "old").replace("fa", "old").replace("miss", "new")
    free = pb.mpt(text.replace("cr", "new")).using("free", g=pb.By("base_rate_level"))
    models = [free.ordered("g"), free.using("equal", Dn=pb.Same("Do"))]
    given = {"x": {"tree": "item", "category": "response"}, "counts": "count"}
    each = pb.fit(models, data=reference_data / "broeder2009.csv", by="subject", **given)
    np.testing.assert_allclose(each.deviance.sum("subject"), [139.1176, 155.2634], atol=1e-4)
    table = pd.read_csv(reference_data / "broeder2009.csv")
    table = table.groupby(["base_rate_level", "item", "response"], as_index=False).sum()
    summed = pb.fit(models, data=table, intervals=True, seed=1, **given)
    np.testing.assert_allclose(summed.deviance, [2.8357, 6.8341], atol=1e-4)
    assert summed.df.values.tolist() == [3, 4]
    own = summed.sel(model="free")
    np.testing.assert_allclose(own.estimate.sel(parameter=["Do", "Dn"]), [0.5561, 0.445], atol=1e-4)
    # Theirs is a Wald interval.
    interval = own[["estimate_low", "estimate_high"]].sel(parameter="Do").to_dataarray()
    np.testing.assert_allclose(interval, [0.5102, 0.6021], atol=0.008)
