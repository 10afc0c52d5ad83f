"""What the tests of the Explorer's pages do again and again."""


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def cells(within):
    """The text of a grid, row by row, once it has any."""
    within.locator("tbody td").first.wait_for()
    return within.locator("tbody tr").evaluate_all(
        "rows => rows.map((row) => [...row.querySelectorAll('td')].map((cell) => cell.textContent))"
    )


def save(page, action, name):
    press(page, action)
    page.get_by_label("File name").fill(name)
    press(page, "Save")
    page.get_by_role("dialog").wait_for(state="hidden")


def traces(page, title):
    """Plotly's traces in the chart of this title, once it is drawn."""
    chart = page.get_by_role("img", name=title, exact=True)
    chart.locator(".main-svg").first.wait_for()
    return chart.evaluate("chart => chart.data")


def point_at(page, shape, hint):
    """Click the middle of a shape in a chart. Plotly takes a click for the point whose hint it shows."""
    shape.scroll_into_view_if_needed()
    box = shape.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y, steps=3)
    page.locator(".hoverlayer .hovertext", has_text=hint).wait_for()
    page.mouse.click(x, y)
