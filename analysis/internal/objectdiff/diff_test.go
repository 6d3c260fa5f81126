package objectdiff

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
)

func object(t *testing.T, text string) map[string]any {
	t.Helper()
	var value map[string]any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func lines(changes []Change) string {
	var all []string
	for _, change := range changes {
		all = append(all, change.String())
	}
	return strings.Join(all, "; ")
}

func TestDiff(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{a: 1, b: 2, c: 3}`, `{b: "2", c: 3, d: {e: 1}}`, `- a: 1; ~ b: 2 -> "2"; + d: {"e":1}`},
		{`{a: null}`, `{}`, `- a: null`},
		{`{labels: {a.b/c: u}}`, `{labels: {a.b/c: <v>}}`, `~ labels["a.b/c"]: "u" -> "<v>"`},
		{`{l: [a, b, c]}`, `{l: [z, a, b, c]}`, `+ l[0]: "z"`},
		{`{l: [a, b, c]}`, `{l: [a, c]}`, `- l[1]: "b"`},
		{`{l: [a, b, c]}`, `{l: [a, z, c]}`, `~ l[1]: "b" -> "z"`},
		{`{l: [a, b]}`, `{l: [b, a]}`, `+ l[0]: "b"; - l[1]: "b"`},
		{`{l: [{name: a, v: 1}]}`, `{l: [{name: b}, {name: a, v: 2}]}`, `+ l[0]: {"name":"b"}; ~ l[1].v: 1 -> 2`},
		{`{l: []}`, `{l: {}}`, `~ l: [] -> {}`},
	} {
		if got := lines(Diff(object(t, c.before), object(t, c.after))); got != c.want {
			t.Errorf("Diff(%s, %s) = %s, want %s", c.before, c.after, got, c.want)
		}
	}
	if changes := Diff(int64(1), 1.0); changes != nil {
		t.Errorf("1 and 1.0 differ: %v", changes)
	}
}

func TestSubset(t *testing.T) {
	const whole = `{a: 1, l: [{name: p, v: 1}, {name: q, v: 2}]}`
	for part, want := range map[string]string{
		`{a: 1, b: null}`:             ``,
		`{l: [{name: p}, {v: 2}]}`:    ``,
		`{a: null}`:                   `~ a: null -> 1`,
		`{b: {}}`:                     `- b: {}`,
		`{l: [{name: q}]}`:            `+ l[0]: {"name":"p"}`,
		`{l: [{name: q}, {name: p}]}`: `+ l[0]: {"name":"p"}; - l[1]: {"name":"p"}`,
		`{l: [{}, {}, {}]}`:           `- l[2]: {}`,
	} {
		if got := lines(Subset(object(t, part), object(t, whole))); got != want {
			t.Errorf("Subset(%s) = %s, want %s", part, got, want)
		}
	}
}

func TestLeaves(t *testing.T) {
	change := Diff(object(t, `{}`), object(t, `{m: {a: [1], b: {}}}`))[0]
	if got, want := lines(change.Leaves()), `+ m.a[0]: 1; + m.b: {}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWithout(t *testing.T) {
	const text = `{m: {labels: {a/b: c}}, l: [{v: 1}, {v: 2}, 3], k: 1}`
	var pointers []fieldpath.Pointer
	for _, pointer := range []string{"/m/labels/a~1b", "/l/0/v", "/l/2", "/absent/x"} {
		parsed, err := fieldpath.ParsePointer(pointer)
		if err != nil || parsed.String() != pointer {
			t.Fatalf("fieldpath.ParsePointer(%q) = %q, %v", pointer, parsed, err)
		}
		pointers = append(pointers, parsed)
	}
	value := object(t, text)
	if got := Without(value, pointers...); !Equal(got, object(t, `{l: [{}, {v: 2}], k: 1}`)) {
		t.Errorf("got %s", Brief(got))
	}
	if !Equal(value, object(t, text)) {
		t.Error("the argument was changed")
	}
}

func TestBadPointers(t *testing.T) {
	for _, text := range []string{"spec.replicas", "/a~b", "/a~"} {
		if _, err := fieldpath.ParsePointer(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestNormalize(t *testing.T) {
	got := Normalize(object(t, `{metadata: {name: a, uid: u, generation: 2}, spec: {l: [{a: null}]}, rules: null}`))
	if !Equal(got, object(t, `{metadata: {name: a}, spec: {l: [{}]}}`)) {
		t.Errorf("got %s", Brief(got))
	}
}

func randomValue(random *rand.Rand, depth int) any {
	switch kind := random.IntN(3); {
	case depth == 0 || kind == 0:
		return int64(random.IntN(2))
	case kind == 1:
		list := make([]any, random.IntN(4))
		for i := range list {
			list[i] = randomValue(random, depth-1)
		}
		return list
	}
	fields := map[string]any{}
	for _, key := range []string{"name", "a"}[:random.IntN(3)] {
		fields[key] = randomValue(random, depth-1)
	}
	return fields
}

func TestDiffIsEmptyOnlyForEqualValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		a, b := randomValue(random, 3), randomValue(random, 3)
		changes := Diff(a, b)
		if (len(changes) == 0) != reflect.DeepEqual(a, b) {
			t.Fatalf("Diff(%s, %s) = %s", Brief(a), Brief(b), lines(changes))
		}
		for _, change := range changes {
			if part, _ := change.Path.Pointer().Lookup(b); change.Kind != Removed && !Equal(part, change.New) {
				t.Fatalf("%s does not lead to its value in %s", change, Brief(b))
			}
		}
	}
}

func TestFollow(t *testing.T) {
	before, after := object(t, `{l: [{name: a, v: [p]}]}`), object(t, `{l: [{name: b}, {name: a, v: [q, p]}]}`)
	if got, want := Follow(fieldpath.Path{"l", 0, "v", 0}, before, after).String(), "l[1].v[1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
