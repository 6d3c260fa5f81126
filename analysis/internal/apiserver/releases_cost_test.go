//go:build programs

package apiserver_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preadmit/preadmit/analysis/internal/apiserver"
	"github.com/preadmit/preadmit/analysis/internal/cost"
	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

// grammar has the forms of each type, in which «X» stands for another: Bool, String, List or Optional string.
// The first four of each hold no other. § is the innermost variable, and @ declares one.
var grammar = map[rune][]string{
	'B': {
		"self.count > 0", "self.?count == self.?count", "has(self.text)", "self.word == self.text",
		"«S».matches('^[a-z]+$')", "matches(«S», '^[a-z]+$')", "«S».contains(«S»)", "«S» == «S»", "«S» < «S»",
		"«S».startsWith(«S»)", "«S» in «L»",
		"«L».all(@)", "«L».exists_one(@)", "self.labels.exists(@)", "«O».optMap(@).orValue(true)", "«O» == «O»",
		"(«B») == («B»)", "(«B» || «B»)",
		"«L» == «L»", "«L».isSorted()", "sets.contains(«L», «L»)", "«S».indexOf(«S») > 0", "isQuantity(«S»)", "isURL(«S»)",
		"quantity(«S») == quantity(«S»)", "url(«S») == url(«S»)", "url(«S») != url(«S»)", "ip(«S») == ip(«S»)", "cidr(«S»).containsIP(«S»)",
		"self.outer.groups.all(g, g.members.all(m, m.text.contains(m.word) && m.word.contains(m.text) && «B»))",
		"self.?outer.optMap(o, o.text.contains(«S»)).hasValue()", "self.?texts.optMap(l, l.all(@)).hasValue()", "dyn(«L»).all(@)",
	},
	'S': {
		"self.text", "§", "'abc'", "self.outer.text",
		"self.word", "§", "self.port", "self.metadata.name", "self.metadata.generateName", "«L»[0]", "self.labels[«S»]", "{'k': «S»}['k']",
		"dyn(«S»)", "(«S» + «S»)", "(«B» ? «S» : «S»)", "«S».lowerAscii()", "«L».join(',')", "«S».replace('a', 'bb')", "«O».orValue('')",
		"self.outer.groups[0].members[0].text", "«S».find('a+')", "'%s'.format([«S»])", "dyn(self.labels)['k']",
		"(«B» ? self.labels : {})['k']",
	},
	'L': {
		"self.texts", "['a', 'bc']", "self.texts", "[self.text, self.word]",
		"[«S»]", "«L».filter(@)", "«L».map(x, x + «S»)", "(«L» + «L»)", "«S».split(',')", "«S».split(',', 3)", "(«B» ? «L» : «L»)",
		"self.outer.groups[0].members.map(m, m.text)", "self.labels.map(k, self.labels[k])", "[«L»][0]", "(«L» + [])",
	},
	'O': {
		"self.?text", "self.labels[?'k']", "self.texts[?0]", "self.?outer.?text",
		"optional.of(«S»)", "«O».optMap(x, x + «S»)", "«O».or(«O»)", "«O».optFlatMap(x, optional.of(x))", "«L»[?0]",
		"optional.of(«S»).or(optional.none())",
	},
}

var slot = regexp.MustCompile(`«.»|@|§`)

func makeUp(random *rand.Rand, kind rune, depth int, variable string) string {
	forms := grammar[kind]
	if depth == 0 {
		forms = forms[:4]
	}
	return slot.ReplaceAllStringFunc(forms[random.IntN(len(forms))], func(slot string) string {
		switch name := fmt.Sprint("v", depth); slot {
		case "§":
			return variable
		case "@":
			return name + ", " + makeUp(random, 'B', max(depth-1, 1), name)
		}
		return makeUp(random, []rune(slot)[1], depth-1, variable)
	})
}

var overBudget = regexp.MustCompile(`estimated rule cost exceeds budget by factor of (?:more than )?([\d.]+)x`)

// compareCosts runs each rule on an object and, where it reads no other field, on that object's list or text alone:
// much that the older releases cannot size, they size as self.
func compareCosts(t *testing.T, server apiserver.Release) {
	path := testenv.Root("analysis", "internal", "cost", "testdata", "releases.yaml")
	fixture := source.NewFile(path, testenv.Read(t, path)).Documents()[0].Root
	var rules []string
	for _, rule := range fixture.Get("rules").Fields() {
		rules = append(rules, rule.Name)
	}
	for random := rand.New(rand.NewPCG(1, 1)); len(rules) < 2000; {
		if rule := makeUp(random, 'B', 1+len(rules)%4, "self.word"); !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	object := fixture.Get("schema")
	narrower := map[*source.Node]*strings.Replacer{
		object.At("properties", "texts"): strings.NewReplacer("self.texts", "self", "self.text", "self[0]", "self.word", "self[1]",
			"self.outer.text", "self[2]"),
		object.At("properties", "text"): strings.NewReplacer("self.texts", "self.split('/')", "self.text", "self", "self.word", "self",
			"self.outer.text", "self"),
	}
	readsField := regexp.MustCompile(`self\.(\?|count|port|metadata|labels|outer)|has\(`)
	results := map[string]int{}
	for _, rule := range rules {
		results[compareCost(t, server, object, rule)]++
		for schema, replacer := range narrower {
			if rule := replacer.Replace(rule); !readsField.MatchString(rule) {
				results[compareCost(t, server, schema, rule)]++
			}
		}
	}
	t.Logf("rules: %v", results)
}

// compareCost reads the server's estimate from its refusal of a list that is just too long for the rule. It tells what was compared.
func compareCost(t *testing.T, server apiserver.Release, schema *source.Node, rule string) string {
	const limit = validation.StaticEstimatedCostLimit
	one, compiles := estimateOf(t, definition(schema, rule, 1), server.Minor)
	if compiles && one == 0 {
		return "free"
	}
	items := limit/max(one, 1) + 1
	said := cmp.Or(server.Refusal(t, definition(schema, rule, items)), &metav1.Status{}).Message
	if compiles == strings.Contains(said, "compilation failed") {
		t.Errorf("%s compiles here is %t, and the server says: %.600s", rule, compiles, said)
	}
	if !compiles {
		return "too new"
	}
	var got float64
	if factor := overBudget.FindStringSubmatch(said); factor != nil {
		got, _ = strconv.ParseFloat(factor[1], 64)
	}
	// The server rounds the factor, to six places near the limit and to one beyond, and stops at 100.
	want, slack := min(float64(one)*float64(items)/limit, 100), 0.051
	if want < 1.5 {
		slack = 1e-6
	}
	if math.Abs(got-want) > slack {
		t.Errorf("%s costs %d, and about %.0f to the server", rule, one, got*limit/float64(items))
	}
	if want == 100 {
		return "unbounded"
	}
	return "with a figure"
}

func estimateOf(t *testing.T, object map[string]any, minor int) (estimate uint64, compiles bool) {
	text, err := json.Marshal(object)
	if err != nil {
		t.Fatal(err)
	}
	expressions := policy.Compile(crd.Host.Sites(source.NewFile("crd.json", string(text)).Documents()[0]), minor)
	estimates, _ := cost.Rules(expressions, release.Only(minor))
	return estimates[0].Cost, len(expressions[0].Issues) == 0
}

// definition is a CRD that runs a rule on each item of a list.
func definition(schema *source.Node, rule string, items uint64) map[string]any {
	type object = map[string]any
	item := object{"x-kubernetes-validations": []any{object{"rule": rule}}}
	for _, field := range schema.Fields() {
		item[field.Name] = field.Value()
	}
	root := object{"type": "object", "properties": object{"list": object{"type": "array", "maxItems": items, "items": item}}}
	return object{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": object{"name": "widgets.example.com"},
		"spec": object{
			"group": "example.com", "scope": "Cluster", "names": object{"kind": "Widget", "plural": "widgets"},
			"versions": []any{object{"name": "v1", "served": true, "storage": true, "schema": object{"openAPIV3Schema": root}}},
		},
	}
}
