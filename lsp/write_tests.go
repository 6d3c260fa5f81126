package lsp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/newfile"
	"github.com/preadmit/preadmit/internal/report"
)

// savedPolicy gives the path of a selection that is on the disk, and the state with all that has changed there.
func (s *server) savedPolicy(argument selection) (*state, string, error) {
	st, policy := s.refresh(), pathOf(argument.URI)
	if _, err := os.Stat(policy); err != nil {
		return nil, "", errors.New("save the policy first, so that the test can name its file")
	}
	return st, policy, nil
}

func (s *server) writeTests(ctx context.Context, _ *state, argument selection) (any, error) {
	st, policy, err := s.savedPolicy(argument)
	if err != nil {
		return nil, err
	}
	path, text, err := st.snapshot.Scaffold(ctx, policy, "")
	if err == nil {
		err = s.create(st, path, text)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists already, and is left as it is", path)
	}
	return nil, err
}

func (s *server) create(st *state, path, text string) error {
	if err := newfile.Write(path, text); err != nil {
		return err
	}
	s.refresh()
	s.show(protocol.MessageTypeInfo, "preadmit: wrote %s", filepath.Base(path))
	s.reveal(protocol.Location{URI: st.uriOf(path)})
	return nil
}

func (s *server) addTests(ctx context.Context, _ *state, argument selection) (any, error) {
	st, policy, err := s.savedPolicy(argument)
	if err != nil {
		return nil, err
	}
	added, err := st.snapshot.MissingCases(ctx, policy, analysis.GenerateOptions{})
	if err != nil {
		return nil, err
	}
	return nil, s.addCases(ctx, st, added)
}

func (s *server) addExample(ctx context.Context, _ *state, argument selection) (any, error) {
	st, _, err := s.savedPolicy(argument)
	if err != nil {
		return nil, err
	}
	found, err := s.converter(st).selectedFinding(ctx, argument)
	if err != nil {
		return nil, err
	}
	added, err := st.snapshot.ExampleCase(ctx, found)
	if err != nil {
		return nil, err
	}
	return nil, s.addCases(ctx, st, added)
}

// addCases has the editor change a test file that exists, so that the user can undo it, and no unsaved text is lost.
func (s *server) addCases(ctx context.Context, st *state, added *analysis.AddedCases) error {
	name := filepath.Base(added.Path)
	switch now := s.current().onScreen(nil).file(st.uriOf(added.Path)); {
	case added.Old == nil:
		return s.create(st, added.Path, added.Text)
	case added.Count == 0:
		s.show(protocol.MessageTypeInfo, "preadmit: no case was found that %s lacks", name)
		return nil
	case !s.client.appliesEdits:
		return errors.New("this editor takes no edits from a server: run `preadmit init --add` on the policy")
	case now != nil && now.Text != added.Old.Text:
		return fmt.Errorf("%s was edited meanwhile, or needs reloading, and is left as it is", name)
	}
	c, edit := s.converter(st), editBetween(added.Old, added.Text)
	if err := s.applyEdit(ctx, "Add test cases", name, c.edit(added.Old, []analysis.Edit{edit})); err != nil {
		return err
	}
	s.show(protocol.MessageTypeInfo, "preadmit: added %s to %s, which is yet to be saved", report.Count(added.Count, "case"), name)
	s.reveal(c.location(analysis.Location{File: added.Old, Span: edit.Span}))
	return nil
}

// editBetween replaces the whole lines in which a file and a text differ.
func editBetween(old *analysis.File, text string) analysis.Edit {
	before, after := slices.Collect(strings.Lines(old.Text)), slices.Collect(strings.Lines(text))
	span := analysis.Span{End: len(old.Text)}
	for ; len(before) > 0 && len(after) > 0 && before[0] == after[0]; before, after = before[1:], after[1:] {
		span.Start += len(before[0])
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		span.End -= len(before[len(before)-1])
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	return analysis.Edit{Span: span, Text: strings.Join(after, "")}
}
