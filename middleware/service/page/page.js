// Text goes into the page only as text. The one piece of markup is the card, which the service has escaped.
(() => {
  const samples = JSON.parse(document.getElementById("samples").textContent);
  const tabs = [...document.querySelectorAll('[role="tab"]')];

  function element(tag, className, ...children) {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children.filter(Boolean));
    return made;
  }

  const badge = (label, tone) => element("span", `gr-badge gr-${tone}`, label);
  const notice = (label, tone, text) => element("div", "notice", badge(label, tone), element("p", "", text));
  const percent = (probability) => `${(100 * probability).toFixed(1)}%`;

  function odd(label, probability, taken) {
    const filled = element("span", "");
    filled.style.width = percent(probability);
    const parts = [element("span", "", label), element("div", "bar", filled), element("span", "", percent(probability))];
    return element("div", taken ? "odd taken" : "odd", ...parts);
  }

  function distribution(title, probabilities, taken) {
    const ranked = Object.entries(probabilities).sort((a, b) => b[1] - a[1]).slice(0, 8);
    const rows = ranked.map(([label, probability]) => odd(label, probability, taken.includes(label)));
    return element("div", "", element("h3", "", title), ...rows);
  }

  function panel(head, groups) {
    const body = groups.length > 0 && element("div", "odds", ...groups);
    return element("article", "gr-card", element("header", "", ...head), body);
  }

  async function post(path, body) {
    const key = document.getElementById("key")?.value.trim();
    const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
    const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
    if (response.status === 401) throw new Error("Enter the service's API key at the top of the page.");
    const reply = await response.json();
    if (!response.ok) throw new Error(reply.error.message);
    return reply;
  }

  function graded({ card, corrected }) {
    const holder = element("div", "");
    holder.innerHTML = card;
    return [holder, corrected && notice("✓ Corrected", "pass", corrected)];
  }

  const tries = {
    async grade({ question, answer, sql, rows }) {
      const evidence = rows.trim() ? { results: rows, ...(sql.trim() && { sql }) } : { results: [] };
      return graded(await post("v1/page/grade", { question: question.trim() || null, answer, ...evidence }));
    },

    async ask({ question }) {
      const reply = await post("v1/page/ask", { question });
      const said = {
        corrected: "The model's figures were wrong, and have been corrected from the rows.",
        retried: "The model's first answer did not pass, so it was asked again.",
        blocked: reply.answer,
        clarified: reply.answer,
        custom: reply.answer,
      }[reply.action];
      return [
        reply.replayed && notice("Replayed", "loose", "This answer came from the cache."),
        said && notice(reply.action, "review", said),
        ...(reply.card ? graded(reply) : [!said && notice("Not graded", "unchecked", reply.answer)]),
      ];
    },

    async route({ request, tools }) {
      const call = await post("v1/route", { request, ...(tools.trim() && { tools: parsedTools(tools) }) });
      const look = { complete: ["✓ Routed", "pass"], incomplete: ["? Incomplete", "review"], abstained: ["– Abstained", "unchecked"] };
      const head = [
        badge(...look[call.status]),
        element("code", "", call.name ? call.call : call.reason.replaceAll("_", " ")),
        call.name && element("span", "gr-tally", `Weakest judgment ${percent(call.confidence)}`),
      ];
      const groups = [distribution("Function", call.distribution, [call.name])];
      for (const [name, argument] of Object.entries(call.arguments)) {
        const taken = argument.omitted ? [] : [argument.value].flat().map(String);
        const title = argument.omitted ? `${name} (not stated, so left out)` : name;
        if (Object.keys(argument.distribution).length) groups.push(distribution(title, argument.distribution, taken));
      }
      return [panel(head, groups), call.question && notice("Ask the user", "review", call.question)];
    },

    async cache({ stored, question }) {
      const lookup = await post("v1/page/cache", { stored: stored.split("\n").filter((line) => line.trim()), question });
      const judged = lookup.probability !== null && lookup.gate !== null;
      const head = [
        lookup.hit ? badge("✓ Hit", "pass") : badge("– Miss", "unchecked"),
        element("span", "", lookup.hit ? `Replays “${lookup.hit.question}”` : judged ? "No stored question is surely the same." : lookup.detail),
        judged && element("span", "gr-tally", `1 − P(none) is ${percent(lookup.probability)}; the gate is ${percent(lookup.gate)}`),
      ];
      const rows = lookup.shortlist.map((entry) => {
        if (entry.probability !== null) return odd(entry.question, entry.probability, entry.id === lookup.hit?.id);
        const why = entry.dropped_by ? `✗ Dropped by the ${entry.dropped_by} guard: ${entry.detail}` : "Not judged";
        return element("div", "odd", element("span", "", entry.question), element("span", "why", why));
      });
      return [panel(head, rows.length ? [element("div", "", element("h3", "", "Shortlist"), ...rows)] : [])];
    },
  };

  function parsedTools(text) {
    try {
      return JSON.parse(text);
    } catch (error) {
      throw new Error(`The tools are not JSON: ${error.message}`);
    }
  }

  function setUp(section) {
    const form = section.querySelector("form");
    const outcome = section.querySelector(".outcome");
    const buttons = (samples[section.id] ?? []).map(({ title, ...fields }) => {
      const button = element("button", "", title);
      button.addEventListener("click", () => {
        for (const [name, value] of Object.entries(fields)) form.elements[name].value = value;
        press(button);
        form.requestSubmit();
      });
      return button;
    });
    const press = (chosen) => buttons.forEach((button) => button.setAttribute("aria-pressed", button === chosen));
    section.querySelector(".samples")?.append(...buttons);

    let latest = 0;
    form?.addEventListener("input", () => press(null));
    form?.addEventListener("submit", async (event) => {
      event.preventDefault();
      const mine = ++latest;
      outcome.setAttribute("aria-busy", true);
      const shown = await tries[section.id](Object.fromEntries(new FormData(form))).catch((error) => [
        notice("! Not done", "fail", error.message),
      ]);
      if (mine !== latest) return;
      outcome.replaceChildren(...shown.filter(Boolean));
      outcome.setAttribute("aria-busy", false);
      outcome.querySelector("mark.gr-wrong")?.click();
    });
  }

  function open(chosen) {
    for (const tab of tabs) {
      const section = document.getElementById(tab.getAttribute("aria-controls"));
      tab.setAttribute("aria-selected", tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      section.hidden = tab !== chosen;
      const untouched = !section.querySelector("[aria-busy]") && !section.querySelector("[required]:not([name=stored])")?.value;
      if (tab === chosen && untouched) section.querySelector(".samples button")?.click();
    }
  }

  document.querySelectorAll('[role="tabpanel"]').forEach(setUp);
  for (const [place, tab] of tabs.entries()) {
    tab.addEventListener("click", () => open(tab));
    tab.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const next = step && tabs.at((place + step) % tabs.length);
      if (next) {
        next.focus();
        open(next);
      }
    });
  }
  open(tabs[0]);
})();
