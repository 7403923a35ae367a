{
  const element = (id) => document.getElementById(id);
  const model = JSON.parse(element("form-data").textContent);
  const fields = model.inputs.map((_, position) => element(`input-${position}`));
  const percent = (share) => `${(100 * share).toFixed(1)}%`;

  const showBars = (table, shares) => {
    shares.forEach((share, position) => {
      table.rows[position].querySelector("i").style.width = percent(share);
      table.rows[position].cells[2].textContent = percent(share);
    });
  };

  const show = (result) => {
    const code = CLASSES.indexOf(result.prediction);
    const probabilities = CLASSES.map((label) => result.probabilities[label]);
    const value = {
      binary: probabilities[model.positive],
      multiclass: probabilities[code],
      regression: result.prediction,
    }[model.task];
    const places = Math.min(Math.max(3 - Math.floor(Math.log10(Math.abs(value) || 1)), 0), 20);
    element("score-value").dataset.value = value;
    element("score-value").textContent = CLASSES.length
      ? percent(value)
      : `${value.toFixed(places)} ${model.unit}`;
    if (CLASSES.length) element("prediction").textContent = model.labels[code];
    if (model.task === "multiclass") showBars(element("probabilities"), probabilities);
    showBars(element("shares"), result.rules);
    element("warnings").replaceChildren(
      ...result.warnings.map((warning) =>
        Object.assign(document.createElement("li"), { textContent: model.warnings[warning] }),
      ),
    );
  };

  const update = () => {
    const cells = model.inputs.map(({ name, cells }, position) => {
      const typed = fields[position].value;
      return [name, cells.length && typed ? cells[typed] : typed];
    });
    let state = fields.some((field) => field.value.trim()) ? "result" : "prompt";
    let result;
    try {
      result = score(Object.fromEntries(cells));
    } catch {
      state = "mistake";
    }
    if (result) show(result);
    for (const id of ["prompt", "mistake", "result"]) element(id).hidden = id !== state;
  };

  element("case").addEventListener("input", update);
  element("case").addEventListener("submit", (event) => event.preventDefault());
  update();
}
