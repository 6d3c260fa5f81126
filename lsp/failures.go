package lsp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"go.lsp.dev/jsonrpc2"

	"github.com/preadmit/preadmit/internal/report"
)

// inPlainWords makes the failure of a command fit for a message to the user. What does not fit on a line goes to the log.
func (s *server) inPlainWords(st *state, err error) error {
	if _, isCoded := errors.AsType[*jsonrpc2.Error](err); err == nil || isCoded || errors.Is(err, context.Canceled) {
		return err
	}
	if missing, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is no longer there", missing.Path)
	}
	message := firstLine(err.Error())
	if message != err.Error() {
		s.log("%v", err)
	}
	return errors.New(report.Safe(st.shortened(message)))
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSuffix(line, ":")
}

// shortened makes the paths in a text relative to the workspace's folders.
func (st *state) shortened(text string) string {
	for _, folder := range st.folders {
		if filepath.Dir(folder) != folder {
			text = strings.ReplaceAll(text, folder+string(filepath.Separator), "")
		}
	}
	return text
}
