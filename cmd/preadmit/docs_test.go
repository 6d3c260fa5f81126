package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preadmit/preadmit/internal/testenv"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)(?: file=(\\S+))?\n(.*?)^```$")

func manualPages(t *testing.T) []string {
	var pages []string
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md", "examples/*.md"} {
		pages = append(pages, testenv.Glob(t, testenv.Root(pattern))...)
	}
	return pages
}

func TestTutorial(t *testing.T) {
	followTutorial(t, testenv.Root("docs", "tutorial.md"), testenv.Folder(t, nil))
}

func TestOperatorTutorial(t *testing.T) {
	dir := testenv.Folder(t, nil)
	if err := os.CopyFS(dir, os.DirFS(testenv.Root("examples", "kubebuilder"))); err != nil {
		t.Fatal(err)
	}
	followTutorial(t, testenv.Root("docs", "operator-tutorial.md"), dir)
}

// followTutorial does what a page says: it saves each file, makes each change, and compares what each command prints.
func followTutorial(t *testing.T, page, dir string) {
	want := testenv.Read(t, page)
	t.Chdir(dir)
	got := fencedBlock.ReplaceAllStringFunc(want, func(block string) string {
		parts := fencedBlock.FindStringSubmatch(block)
		switch language, file, body := parts[1], parts[2], parts[3]; language {
		case "yaml":
			testenv.Write(t, file, body)
		case "diff":
			testenv.Write(t, file, patched(t, testenv.Read(t, file), body))
		case "console":
			block = "```console\n"
			for line := range strings.Lines(body) {
				if command, ok := strings.CutPrefix(line, "$ preadmit "); ok {
					output := runScriptLine(t, strings.Fields(command))
					block += line + output[:strings.LastIndex(output, "[exit")]
				}
			}
			block += "```"
		}
		return block
	})
	if *updateTranscripts {
		testenv.Write(t, page, got)
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("if this is right, run with -update-transcripts (-page +got):\n%s", diff)
	}
}

func patched(t *testing.T, text, diff string) string {
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	if !strings.Contains(text, before) {
		t.Fatalf("the file lacks\n%s", before)
	}
	return strings.Replace(text, before, after, 1)
}

// TestCommandsInTheManual runs each command that a page shows, beside a copy of examples/. One that names
// the reader's own files, or needs a program or never ends, is only asked whether it knows its flags.
func TestCommandsInTheManual(t *testing.T) {
	testenv.Sweep(t)
	dir := testenv.Folder(t, nil)
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(testenv.Root("examples"))); err != nil {
		t.Fatal(err)
	}
	pages := manualPages(t)
	t.Chdir(dir)
	commandLine := regexp.MustCompile(`(?m)(?:^|\| |=\S+ )(?:bin/)?preadmit ([^#|>\n]*)`)
	ran := 0
	for _, page := range pages {
		for _, block := range fencedBlock.FindAllStringSubmatch(testenv.Read(t, page), -1) {
			for _, line := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(block[3], "\\\n", ""), -1) {
				if block[1] != "sh" {
					continue
				}
				args := strings.Fields(line[1])
				if !strings.Contains(line[1], "examples") || slices.Contains(args, "--apiserver") || slices.Contains(args, "--watch") {
					args = append(args, "--help")
				} else {
					ran++
				}
				// The examples of eval and drift are there to be refused.
				output := runScriptLine(t, args)
				if !strings.HasSuffix(output, "[exit 0]\n") &&
					(!strings.HasSuffix(output, "[exit 1]\n") || args[0] != "eval" && args[0] != "drift") {
					t.Errorf("%s: preadmit %s\n%s", page, line[1], output)
				}
			}
		}
	}
	if ran == 0 {
		t.Error("no command was found")
	}
}

var (
	link       = regexp.MustCompile(`\]\(([^):\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	inlineCode = regexp.MustCompile("`[^`\n]*`")
)

// linksOf gives the relative links of a page, each as a path and an anchor.
func linksOf(t *testing.T, page string) (links [][2]string) {
	prose := inlineCode.ReplaceAllString(fencedBlock.ReplaceAllString(testenv.Read(t, page), ""), "")
	for _, match := range link.FindAllStringSubmatch(prose, -1) {
		name, anchor, _ := strings.Cut(match[1], "#")
		if name == "" {
			name = filepath.Base(page)
		}
		links = append(links, [2]string{filepath.Join(filepath.Dir(page), name), anchor})
	}
	return links
}

func TestLinksInTheManual(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, link := range linksOf(t, page) {
			target, anchor := link[0], link[1]
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" &&
				!slices.ContainsFunc(heading.FindAllStringSubmatch(testenv.Read(t, target), -1), func(h []string) bool {
					return strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
				}) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

func TestEveryPageIsInAnIndex(t *testing.T) {
	listed := map[string]bool{testenv.Root("README.md"): true}
	for _, index := range []string{testenv.Root("README.md"), testenv.Root("docs", "diagnostics", "README.md")} {
		for _, link := range linksOf(t, index) {
			listed[link[0]] = true
		}
	}
	for _, page := range manualPages(t) {
		if !listed[page] {
			t.Errorf("neither the README nor the list of diagnostics links to %s", page)
		}
	}
}

// TestFlagsInTheManual holds each flag that prose names by itself, as in `--strict`, to the commands' help.
func TestFlagsInTheManual(t *testing.T) {
	// These are flags of the API server, Gatekeeper, Helm, lcov and genhtml.
	known := "--authentication-config --authorization-config --use-service-account-credentials --default-create-vap-for-templates " +
		"--set --branch-coverage --ignore-errors "
	for _, command := range []string{"lint", "test", "init", "diff", "eval", "drift", "lsp"} {
		known += runScriptLine(t, []string{command, "--help"})
	}
	for _, page := range manualPages(t) {
		for _, match := range regexp.MustCompile("`(--[a-z][a-z-]*)").FindAllStringSubmatch(testenv.Read(t, page), -1) {
			if !strings.Contains(known, match[1]+" ") {
				t.Errorf("%s: no command has the flag %s", page, match[1])
			}
		}
	}
}
