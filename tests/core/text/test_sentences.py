from groundrule.text.sentences import read_markdown

SOURCE = """## Depots

Dr. Ames counted **1.2k** vs. 800. Here they are:

1. Alder: 1,200
   - late: 3

| Depot | Crates |
|---|--:|
| Birch | 800 |

```sql
SELECT 42
```
"""


def test_structure_is_kept_and_offsets_hold():
    document = read_markdown(SOURCE)
    text = {" ".join(document.text[s.start : s.end].split()): s for s in document.sentences}
    assert [(words, sentence.kind) for words, sentence in text.items()] == [
        ("Depots", "heading"),
        ("Dr. Ames counted 1.2k vs. 800.", "prose"),
        ("Here they are:", "prose"),
        ("Alder: 1,200", "item"),
        ("late: 3", "item"),
        ("Depot", "header"),
        ("Crates", "header"),
        ("Birch", "cell"),
        ("800", "cell"),
    ]
    assert text["late: 3"].above == [text["Alder: 1,200"], text["Here they are:"], text["Depots"]]
    assert text["800"].header is text["Crates"]
    assert text["800"].line == text["Birch"].line
    assert SOURCE[text["800"].start : text["800"].end] == "800"
    assert "42" not in document.text
