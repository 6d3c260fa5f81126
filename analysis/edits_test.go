package analysis

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/internal/testenv"
)

// answersOf spells all that an editor asks for after an edit at an offset.
func answersOf(t *testing.T, s *Snapshot, edited string, offset int) string {
	t.Helper()
	var text strings.Builder
	paths, err := s.Files(t.Context())
	found, lintErr := s.Lint(t.Context(), paths, LintOptions{})
	fmt.Fprintln(&text, err, lintErr)
	isCurrent := func(at Location) bool {
		file, err := s.File(at.File.Path)
		return err != nil || file.Text == at.File.Text
	}
	for _, d := range found {
		fmt.Fprintln(&text, reportLine(d), d.Location.Span, isCurrent(d.Location))
		for _, related := range d.Related {
			fmt.Fprintln(&text, " ", related.Location, related.Location.Span, related.Message, isCurrent(related.Location))
		}
		for _, fix := range d.Fixes {
			fmt.Fprintln(&text, " ", fix.Title, fix.Edits)
		}
	}
	for _, path := range paths {
		policies, _ := s.Policies(t.Context(), path)
		for _, p := range policies {
			fmt.Fprintln(&text, p.Name, p.Location, p.Costs)
		}
	}
	completions, err := s.Complete(t.Context(), edited, offset)
	hover, hoverErr := s.Hover(t.Context(), edited, offset)
	fmt.Fprintln(&text, completions, err, hover, hoverErr)
	return text.String()
}

// swaps are words of which any may take the place of another.
var swaps = [][]string{
	{"replicas", "volumes", "team", "owner", "hostname", "pod", "replcas", "tema"},
	{"5", "6", "50", "'5'"},
	{"Fail", "Ignore"},
	{"CREATE", "UPDATE", "DELETE"},
	{"deployments", "statefulsets", "cronjobs", "widgets"},
	{"StatefulSet", "CronJob", "Deployment"},
	{"labels", "annotations"},
	{"string", "integer", "int32"},
	{"long", "limits", "shop"},
	{"object", "oldObject", "self", "params"},
	{"has", "!has"},
}

var editedWord = regexp.MustCompile(`\w+`)

// randomEdit swaps a word, types a character, or drops or repeats a line.
func randomEdit(random *rand.Rand, text string) (edited string, offset int) {
	at := random.IntN(len(text))
	start, end := strings.LastIndexByte(text[:at], '\n')+1, at+strings.IndexByte(text[at:]+"\n", '\n')
	switch random.IntN(8) {
	case 0:
		return text[:start] + text[min(end+1, len(text)):], start
	case 1:
		return text[:end] + "\n" + text[start:], end
	case 2:
		return text[:at] + string(" .x'\n#"[random.IntN(6)]) + text[at:], at + 1
	}
	words := editedWord.FindAllStringIndex(text, -1)
	for _, i := range random.Perm(len(words)) {
		start, end := words[i][0], words[i][1]
		if set := slices.IndexFunc(swaps, func(set []string) bool { return slices.Contains(set, text[start:end]) }); set >= 0 {
			return text[:start] + swaps[set][random.IntN(len(swaps[set]))] + text[end:], start + 1
		}
	}
	return text, at
}

// Each shortcut is taken here: a parse or a walk taken over, a result whose record holds, and every cache of the process.
func TestAnEditedWorkspaceAnswersAsANewProcessDoes(t *testing.T) {
	t.Parallel()
	if job := strings.Split(os.Getenv("PREADMIT_TEST_COLD"), "\n"); len(job) == 4 {
		offset, _ := strconv.Atoi(job[2])
		testenv.Write(t, job[3], answersOf(t, Open(Options{Roots: job[:1]}), job[1], offset))
		return
	}
	files := map[string]string{}
	for _, file := range txtar.Parse([]byte(testenv.Read(t, "testdata/edits.txtar"))).Files {
		files[file.Name] = string(file.Data)
	}
	edited := append(slices.Sorted(maps.Keys(files)), "long.yaml", "long.yaml")
	operator := testenv.Root("lsp", "testdata", "operator")
	for _, path := range testenv.Files(t, operator, "") {
		name := "operator" + strings.TrimPrefix(path, operator)
		if files[name] = testenv.Read(t, path); strings.Contains(files[name], "rule") {
			edited = append(edited, name)
		}
	}
	folder, answerFile := testenv.Folder(t, files), filepath.Join(t.TempDir(), "answers")
	random, snapshot, texts := rand.New(rand.NewPCG(5, 6)), Open(Options{Roots: []string{folder}}), maps.Clone(files)
	distinct := map[string]bool{}
	rounds := testenv.Rounds(10, 250)
	for round := range rounds {
		name := edited[random.IntN(len(edited))]
		path, before, offset := filepath.Join(folder, name), texts[name], 0
		if random.IntN(3) == 0 { // Else the files would soon be too broken to be checked.
			before = files[name]
		}
		snapshot = snapshot.WithOverlay(path, before)
		answersOf(t, snapshot, path, 0)
		texts[name], offset = randomEdit(random, before)
		testenv.Write(t, path, texts[name])
		if snapshot = snapshot.WithOverlay(path, texts[name]); round%4 == 3 {
			snapshot = snapshot.Refresh()
		}
		got := answersOf(t, snapshot, path, offset)
		cold := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cold.Env = append(os.Environ(), "PREADMIT_TEST_COLD="+strings.Join([]string{folder, path, strconv.Itoa(offset), answerFile}, "\n"))
		if output, err := cold.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		if diff := cmp.Diff(testenv.Read(t, answerFile), got); diff != "" {
			t.Fatalf("round %d, after an edit to %s:\n%s\n(-cold +edited)\n%s", round, name, cmp.Diff(before, texts[name]), diff)
		}
		distinct[got] = true
	}
	if len(distinct) < rounds/2 {
		t.Errorf("%d edits gave only %d different answers", rounds, len(distinct))
	}
}
