"""Moving the threshold on the page, in Chromium."""

import pytest
from browser import browser, visit  # noqa: F401
from playwright.sync_api import expect

import irisbench


@pytest.mark.usefixtures("browser")
def test_moving_the_threshold_changes_the_counts_and_the_ring(visit, tmp_path):  # noqa: F811
    suite = {"datasets": "breast_cancer", "classifiers": ["logistic", "perceptron"], "repeats": 3}
    run = irisbench.run(suite | {"feature_subsets": [["mean_texture", "mean_radius"]]}, tmp_path)
    page, table = visit(run), run.predictions(0)
    part, ring = page.locator(".threshold:visible"), page.locator(".decision .ring").first
    expect(part.locator("output[name=threshold]")).to_have_text("0.5")
    before = ring.bounding_box()

    part.get_by_role("slider").fill("9")
    expect(part.locator("output[name=threshold]")).to_have_text("0.1")
    for name, label in {"caught": "malignant", "false_alarms": "benign"}.items():
        own = table[table.actual == label]
        count = round((own.p_malignant >= 0.1).mean() * own.row.nunique())
        expect(part.locator(f"output[name={name}]")).to_have_text(str(count))
    after = ring.bounding_box()
    chart = page.locator(".decision rect.rule").first.bounding_box()
    caught = (table.p_malignant[table.actual == "malignant"] >= 0.1).mean()
    height = 1 - (after["y"] + after["height"] / 2 - chart["y"]) / chart["height"]
    assert after["x"] > before["x"] and height == pytest.approx(caught, abs=0.01)

    page.get_by_label("Thresholds for").select_option("perceptron")
    expect(page.locator(".series:visible figcaption")).to_contain_text("whose score is")
