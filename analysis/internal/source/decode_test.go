package source

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/preadmit/preadmit/internal/testenv"
)

func sameTree(a, b *yaml.Node) bool {
	return a != nil && a.Kind == b.Kind && a.Style == b.Style && a.Value == b.Value && a.Anchor == b.Anchor && a.Tag == b.Tag &&
		a.Line == b.Line && a.Column == b.Column && (a.Alias == nil || sameTree(a.Alias, b.Alias)) &&
		slices.EqualFunc(a.Content, b.Content, sameTree)
}

func TestHalvesReadAsTheWholeDoes(t *testing.T) {
	const item = "- name: a\n  text: |+\n    - b\n\n  # c\n  list:\n  - [d,\n    e]\n- \"f\n  g\"\n"
	random, halved := rand.New(rand.NewPCG(3, 4)), 0
	rounds := testenv.Rounds(300, 10_000)
	for round := range rounds {
		items := strings.Repeat(item, 3)
		if round%2 == 0 {
			items = "  " + strings.ReplaceAll(items, "\n", "\n  ") + "\n"
		}
		text := "kind: A\ncases:\n" + items + "after: 1\n"
		for range random.IntN(3) {
			at := random.IntN(len(text))
			text = strings.ToValidUTF8(text[:at]+keystrokes[random.IntN(len(keystrokes))]+text[at+random.IntN(2):], "")
		}
		got := decodeHalves([]byte(text))
		if got == nil {
			continue
		}
		halved++
		want, more, err := decodeYAML([]byte(text))
		if more || !sameTree(want, got) {
			t.Fatalf("%q reads otherwise in halves: %v", text, err)
		}
	}
	if halved < rounds/3 {
		t.Errorf("only %d documents were halved", halved)
	}
}
