package lsp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// compareWithHead finds how each open file, as it is saved, differs from git's HEAD.
func (s *server) compareWithHead(ctx context.Context) error {
	st := s.current()
	if !st.settings.AllowPrograms && len(st.fromHead) == 0 {
		return nil
	}
	saved, found := st.asSaved(), map[string]headDiff{}
	for _, path := range st.openPaths() {
		if policies, _ := saved.Policies(ctx, path); !slices.ContainsFunc(policies, func(p analysis.Policy) bool { return p.CanScaffold }) {
			continue
		}
		// A file with an error has its diagnostics, and cannot be compared.
		if diff, _ := saved.DiffFromHead(ctx, path); diff != nil {
			found[path] = headDiff{st.buffers[path].saved, diff}
		}
	}
	if ctx.Err() == nil && len(found)+len(st.fromHead) > 0 {
		s.update(func(st *state) { st.fromHead = found })
		s.workspaceJob.again(0)
	}
	return ctx.Err()
}

// A headDiff is how one text of a file differs from HEAD.
type headDiff struct {
	text string
	*analysis.Diff
}

// differencesFromHead lists those that a policy causes. The first of a file also has those of any that were renamed or removed.
func (st *state) differencesFromHead(policies []analysis.Policy, name string) (differences []analysis.Difference, effect analysis.Effect) {
	path := policies[0].Location.File.Path
	diff := st.fromHead[path]
	if diff.Diff == nil || diff.text != st.buffers[path].saved {
		return nil, ""
	}
	for _, kind := range diff.Kinds {
		for _, d := range kind.Differences {
			isHere := slices.ContainsFunc(policies, func(p analysis.Policy) bool { return p.Name == d.Policy })
			if d.Policy == name || !isHere && name == policies[0].Name {
				differences, effect = append(differences, d), effect.With(d.Change)
			}
		}
	}
	return differences, effect
}

var effectTitles = map[analysis.Effect]string{
	analysis.EffectStricter: "stricter than HEAD", analysis.EffectLooser: "looser than HEAD",
	analysis.EffectBoth: "both stricter and looser than HEAD", analysis.EffectChanged: "changed from HEAD",
}

func (st *state) headLenses(policies []analysis.Policy) (lenses []lens) {
	for _, policy := range policies {
		path := policy.Location.File.Path
		if _, effect := st.differencesFromHead(policies, policy.Name); effect != "" {
			title := effectTitles[effect]
			if st.buffers[path].text != st.buffers[path].saved {
				title += " (edited since)"
			}
			this := selection{URI: st.uriOf(path), Policy: policy.Name}
			lenses = append(lenses, lens{policy.Location, title, "Show what differs from HEAD", commandShowDiff, this})
		}
	}
	return lenses
}

// showDiff opens a scratch file with the requests, or shows them in a message where the client cannot be asked to.
func (s *server) showDiff(ctx context.Context, st *state, argument selection) (any, error) {
	policies, err := st.snapshot.Policies(ctx, pathOf(argument.URI))
	if err != nil {
		return nil, err
	}
	var differences []analysis.Difference
	if len(policies) > 0 {
		differences, _ = st.differencesFromHead(policies, argument.Policy)
	}
	if differences == nil {
		return nil, errors.New("no difference from HEAD is known: save the file")
	} else if !s.client.showDocument {
		s.show(protocol.MessageTypeInfo, "preadmit:\n%s", requestsText(differences))
		return nil, nil
	}
	folder, err := s.scratchFolder()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(folder, "HEAD vs "+filepath.Base(pathOf(argument.URI)))
	if err := os.WriteFile(path, []byte(requestsText(differences)), 0o600); err != nil {
		return nil, err
	}
	s.reveal(protocol.Location{URI: st.uriOf(path)})
	return nil, nil
}

// requestsText has a YAML document for each difference, with the answers in comments.
func requestsText(differences []analysis.Difference) string {
	var documents []string
	for _, d := range differences {
		remarks, request := fmt.Sprintf("%s: %s", strings.ReplaceAll(string(d.Change), "-", " "), d.Cause.Message), ""
		if d.Example != nil {
			remarks += fmt.Sprintf("\nHEAD: %s\nnow: %s", answerOf(d.Old), answerOf(d.New))
			remarks, request = strings.Join(append([]string{remarks}, d.Results...), "\n"), d.Example.Case
		}
		documents = append(documents, "# "+report.Indent(report.Safe(remarks), "# ")+"\n"+request)
	}
	return strings.Join(documents, "---\n")
}

func answerOf(verdict analysis.Verdict) string {
	if !verdict.Allowed {
		return "refused: " + verdict.Message
	}
	return strings.Join(append([]string{"admitted"}, verdict.Warnings...), "; ")
}
