package policy

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// randomExpression has every form of syntax, with comments and characters of several bytes between the tokens.
func randomExpression(random *rand.Rand, depth int) string {
	forms := []string{"a", "-1", "'☂😀'", "2.5", "null", "b'x'", "[]"}
	if depth > 0 {
		forms = []string{
			"(@).f", "(@).?f", "(@)[@]", "(@)[?@]", "f(@,~@)", "(@).g(~)", "sets.contains(@,@)",
			"has(~(@).f)", "(@).all(x,~@)", "(@).map(x,@,@)",
			"(@).optMap(x,@)", "(@).transformList(i,x,@)", "(@)~&&~(@)&&(@)", "(@)-~-(@)",
			"!(@)", "!!(@)||a", "!!!(@)", "(@)?(@):@", "a in(@)",
			"[@,?@,]", "{@:@,?@:@}", "Object.spec{f:~@,?g:@}", "((@))",
		}
	}
	var text strings.Builder
	for _, char := range forms[random.IntN(len(forms))] {
		switch char {
		case '@':
			text.WriteString(randomExpression(random, random.IntN(depth)))
		case '~':
			text.WriteString([]string{"", " ", "\r\n", " // ) é (\n"}[random.IntN(4)])
		default:
			text.WriteRune(char)
		}
	}
	return text.String()
}

func outline(n *Node) string {
	var text strings.Builder
	for node := range n.All() {
		fmt.Fprint(&text, node.Kind, node.Name, node.Value, node.Optional, len(node.Args), ";")
	}
	return text.String()
}

func TestEachSpanParsesToItsNode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	env := ServerLibraries(Newest())
	env, err := env.Extend(cel.EnableMacroCallTracking())
	if err != nil {
		t.Fatal(err)
	}
	parse := func(text string) *Node {
		parsed, issues := env.Parse(text)
		if issues.Err() != nil {
			t.Fatalf("%q: %v", text, issues.Err())
		}
		root, _ := buildTree(text, parsed.NativeRep(), env)
		return root
	}
	for range 150 {
		text := randomExpression(random, 3)
		for n := range parse(text).All() {
			if name := text[n.NameSpan.Start:n.NameSpan.End]; n.Name != "" && n.Kind != Operator && name != n.Name {
				t.Fatalf("%q: the name of %s is at %q", text, n.Name, name)
			}
			for _, span := range []source.Span{n.Span, n.Outer} {
				if part := text[span.Start:span.End]; n.Kind != Entry && outline(parse(part)) != outline(n) {
					t.Fatalf("%q: %q is not the text of %s", text, part, outline(n))
				}
			}
		}
	}
}
