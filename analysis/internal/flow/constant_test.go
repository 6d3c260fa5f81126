package flow

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/internal/testenv"
)

func randomComparison(random *rand.Rand, depth int, numbers []string) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	if depth == 0 {
		number, operator, limit := pick(numbers...), pick("<", "<=", ">", ">=", "==", "!="), pick("0", "1", "2", "3", "1.5")
		if random.IntN(4) == 0 {
			number, limit = limit, number
		}
		return "dyn(" + number + ") " + operator + " dyn(" + limit + ")"
	}
	form := pick("(@ && @)", "(@ || @)", "(@ && @)", "(@ || @)", "!(@)", "(@ ? @ : @)", "L.all(x, #)", "L.exists(x, #)",
		"L.exists_one(x, #)", "size(L.filter(x, #)) > "+pick("0", "1"))
	item := fmt.Sprint("x", depth)
	var text strings.Builder
	for _, char := range strings.NewReplacer("L.", "object.spec.securityContext.supplementalGroups.", "(x,", "("+item+",").Replace(form) {
		switch char {
		case '@':
			text.WriteString(randomComparison(random, random.IntN(depth), numbers))
		case '#':
			text.WriteString(randomComparison(random, random.IntN(depth), append([]string{item, item}, numbers...)))
		default:
			text.WriteRune(char)
		}
	}
	return text.String()
}

// What is said to have one outcome never has the other in cel-go, on numbers around each limit and lists of up to three.
func TestConstantConditionsAgreeWithEvaluation(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	numbers := []string{"object.spec.priority", "object.spec.priority", "size(object.spec.securityContext.supplementalGroups)"}
	claims := 0
	for range testenv.Rounds(300, 5000) {
		text := "true && " + randomComparison(random, 3, numbers)
		e := analyzeOn(t, "pods", text)
		if random.IntN(4) == 0 {
			e = analyzeWithin(t, smallBudget(random), "pods", text)
		}
		outcome, isFixed := e.Info(e.Root).Always()
		if !isFixed {
			continue
		}
		claims++
		program, err := e.Env.Program(e.Checked)
		if err != nil {
			t.Fatal(text, err)
		}
		for range 200 {
			groups := make([]int, random.IntN(4))
			for i := range groups {
				groups[i] = random.IntN(6) - 1
			}
			spec := map[string]any{"priority": random.IntN(6) - 1, "securityContext": map[string]any{"supplementalGroups": groups}}
			if got, _, _ := program.Eval(map[string]any{"object": map[string]any{"spec": spec}}); got == types.Bool(!outcome) {
				t.Errorf("%s is said to be always %t, and is not for %v", text, outcome, spec)
				break
			}
		}
	}
	if claims < 10 {
		t.Errorf("only %d conditions were found to be constant", claims)
	}
}
