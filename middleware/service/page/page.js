// Text goes into the page only as text. The one piece of markup is the card, which the service has escaped.
(() => {
  const samples = JSON.parse(document.getElementById("samples").textContent);
  const keyBox = document.getElementById("key");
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
  const breakable = (name) => name.split(/(?<=[_(=.])/).flatMap((part) => [part, element("wbr", "")]);

  function odd(label, probability, taken) {
    const filled = element("span", "");
    filled.style.width = percent(probability);
    const parts = [element("span", "", ...breakable(label)), element("div", "bar", filled), element("span", "", percent(probability))];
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
    const key = keyBox?.value.trim();
    const refused = new Error(key ? "The service did not accept this API key." : "Enter the service's API key at the top of the page.");
    if (/[^ -\xff]/.test(key ?? "")) throw refused;
    const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
    const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => null);
    if (response?.status === 401) throw refused;
    const reply = await response?.json().catch(() => null);
    if (!reply) throw new Error("The service could not be reached. Check that it is running, and try again.");
    if (!response.ok) throw new Error(reply.error.message.replace(/^`tools`/, "Tools"));
    return reply;
  }

  // A guard sets the new question's words against the stored one's.
  function difference(detail) {
    const [, asked, stored] = detail.match(/^(".*"|nothing) against (".*"|nothing|its opposite)$/) ?? [];
    if (asked === "nothing") return `only this one has ${stored}`;
    if (stored === "nothing") return `only the new question has ${asked}`;
    return asked ? `the new question has ${asked} where this one has ${stored}` : detail;
  }

  function graded({ card, corrected }) {
    const holder = element("div", "");
    holder.innerHTML = card;
    return [holder, corrected && notice("Corrected, not checked again", "review", corrected)];
  }

  const tries = {
    async grade({ question, answer, sql, rows, asked_at, dialect }) {
      const evidence = { results: rows.trim() ? rows : [], ...(sql.trim() && { sql }) };
      const reply = await post(`v1/page/grade?dialect=${dialect}`, { question: question.trim() || null, answer, asked_at, ...evidence });
      return [reply.notice && notice("Note", "review", reply.notice), ...graded(reply)];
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
        element("code", "", ...breakable(call.name ? call.call : call.reason.replaceAll("_", " "))),
        call.name && element("span", "gr-tally", `The least sure choice is at ${percent(call.confidence)}`),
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
        element("span", "", lookup.hit ? `Replays “${lookup.hit.question}”` : lookup.shortlist.length ? "No stored question is surely the same." : lookup.detail),
        judged && element("span", "gr-tally", `${percent(lookup.probability)} sure of a match; a replay needs ${percent(lookup.gate)}`),
      ];
      const rows = lookup.shortlist.map((entry) => {
        if (entry.probability !== null) return odd(entry.question, entry.probability, entry.id === lookup.hit?.id);
        const why = entry.dropped_by ? `✗ Ruled out: ${difference(entry.detail)}` : "Not judged";
        return element("div", "odd", element("span", "", entry.question), element("span", "why", why));
      });
      return [panel(head, rows.length ? [element("div", "", element("h3", "", "The nearest stored questions"), ...rows)] : [])];
    },
  };

  function parsedTools(text) {
    try {
      return JSON.parse(text);
    } catch (error) {
      throw new Error(`The tools are not JSON: ${error.message}`);
    }
  }

  // For this tab of the browser alone. Where storage is refused or full, the page still works.
  function kept(name, value) {
    try {
      return value === undefined ? JSON.parse(sessionStorage.getItem(name)) : sessionStorage.setItem(name, JSON.stringify(value));
    } catch {
      return null;
    }
  }

  function setUp(section) {
    const [form, outcome] = [section.querySelector("form"), section.querySelector(".outcome")];
    if (!form) return;
    const given = samples[section.id] ?? [];
    // What the user typed stands beside the samples, so that trying one loses nothing.
    const state = kept(section.id) ?? { own: [] };
    const fieldsOf = () => Object.fromEntries(new FormData(form));
    let [latest, sent] = [0, null];

    function fill({ title, ...fields }) {
      form.reset();
      for (const [name, value] of Object.entries(fields)) form.elements[name].value = value;
      choose(title);
    }

    function choose(title) {
      state.chosen = title;
      kept(section.id, state);
      const holder = section.querySelector(".samples");
      for (const entry of [...given, ...state.own].slice(holder.children.length)) {
        holder.appendChild(element("button", "", entry.title)).addEventListener("click", () => {
          fill(entry);
          form.requestSubmit();
        });
      }
      for (const button of holder.children) button.setAttribute("aria-pressed", button.textContent === title);
      markIfStale();
    }

    function markIfStale() {
      const isStale = sent !== null && sent !== JSON.stringify(fieldsOf());
      if (isStale === outcome.classList.contains("stale")) return;
      outcome.classList.toggle("stale", isStale);
      outcome.querySelector(".changed")?.remove();
      const said = `This result is for what stood above before. Press ${form.querySelector(".actions button").textContent} again.`;
      if (isStale) outcome.prepend(element("div", "notice changed", badge("Out of date", "review"), element("p", "", said)));
    }

    async function run(reveal) {
      const [mine, fields] = [++latest, fieldsOf()];
      outcome.setAttribute("aria-busy", true);
      const shown = await tries[section.id](fields).catch((error) => [notice("! Not done", "fail", error.message)]);
      if (mine !== latest) return;
      sent = JSON.stringify(fields);
      outcome.replaceChildren(...shown.filter(Boolean));
      outcome.classList.remove("stale");
      outcome.setAttribute("aria-busy", false);
      outcome.querySelector("mark.gr-wrong")?.click();
      markIfStale();
      if (reveal && outcome.getBoundingClientRect().top > innerHeight - 160) outcome.scrollIntoView();
    }

    form.addEventListener("input", () => {
      const title = state.own.length ? `Yours ${state.own.length + 1}` : "Yours";
      const entry = state.own.find((each) => each.title === state.chosen) ?? state.own[state.own.push({ title }) - 1];
      choose(Object.assign(entry, fieldsOf()).title);
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      run(true);
    });
    // The user's own text is not sent again unasked, since a hosted judge charges for it.
    const last = [...given, ...state.own].find((each) => each.title === state.chosen) ?? given[0];
    if (last) fill(last);
    if (given.includes(last)) run(false);
  }

  function open(chosen) {
    kept("tab", chosen.id);
    for (const tab of tabs) {
      const section = document.getElementById(tab.getAttribute("aria-controls"));
      tab.setAttribute("aria-selected", tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      section.hidden = tab !== chosen;
      if (tab === chosen && unopened.delete(section)) setUp(section);
    }
  }

  const unopened = new Set(document.querySelectorAll('[role="tabpanel"]'));
  const now = new Date();
  document.querySelector("[name=asked_at]").defaultValue = new Date(now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  keyBox?.addEventListener("keydown", (event) => {
    if (event.key === "Enter") document.querySelector("section:not([hidden]) form")?.requestSubmit();
  });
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
  open(tabs.find((tab) => tab.id === kept("tab")) ?? tabs[0]);
})();
