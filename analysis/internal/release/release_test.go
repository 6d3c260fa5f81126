package release

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"1.30": "1.30", "v1.33.4": "1.33", "1.33.4-gke.1": "1.33", "v1.31.2-eks-7f9249a": "1.31", "1.34-1.34": "1.34",
		"1.31-1.37": "1.31-1.37", "v1.31.2 - v1.33": "1.31-1.33",
		"1.37-1.31": "write 1.31-1.37", "1.29-1.31": "choose from", "1.31-1.99": "choose from", "1.31-": "choose from",
		"1.31-37": "choose from", "1.31-1.33-1.35": "choose from", "1.31..1.33": "choose from", "1.3": "choose from", "": "choose from",
	} {
		if set, err := Parse(text); err == nil && set.Setting() != want || err != nil && !strings.Contains(err.Error(), " "+want) {
			t.Errorf("%q gives %s, %v; want %s", text, set, err, want)
		}
	}
}

func TestSetsInASentence(t *testing.T) {
	for set, want := range map[Set]string{
		Only(31): "1.31", Before(32): "1.30 and 1.31", Before(34): "1.30 to 1.33", From(33): "1.33 and later",
		Only(30) | From(35): "1.30 and 1.35 and later",
	} {
		if set.String() != want {
			t.Errorf("got %q, want %q", set, want)
		}
	}
}

func TestBehaviorsSplitASetWhereADifferenceBegins(t *testing.T) {
	among := []Difference{DynSize, NameSize, EqualityEstimate}
	var got []string
	for behavior, versions := range From(31).Behaviors(among) {
		got = append(got, fmt.Sprint(versions.Setting(), behavior.Before(DynSize)))
	}
	if want := "1.37false 1.33-1.36false 1.32true 1.31true"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestTheManualListsEachDifference(t *testing.T) {
	page := testenv.Read(t, testenv.Root("docs", "kubernetes-versions.md"))
	for _, d := range table {
		if line := fmt.Sprintf("| 1.%d | %s |", d.Since, d.Before); !strings.Contains(page, line) {
			t.Errorf("the page lacks %s", line)
		}
	}
	if rows := len(regexp.MustCompile(`(?m)^\| 1\.\d+ \|`).FindAllString(page, -1)); rows != len(table) {
		t.Errorf("the page has %d rows, and the table %d", rows, len(table))
	}
}
