package apiserver

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
)

// auditLog reads the server's audit log as it grows.
type auditLog struct {
	path   string
	offset int64
}

// find returns the annotations of the request with an audit ID, once the server has logged it.
func (l *auditLog) find(id string) (annotations map[string]string, found bool, err error) {
	file, err := os.Open(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if _, err := file.Seek(l.offset, io.SeekStart); err != nil {
		return nil, false, err
	}
	for reader := bufio.NewReader(file); ; {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil, false, nil
		}
		if err != nil {
			return nil, false, err
		}
		l.offset += int64(len(line))
		var event struct {
			AuditID, Stage string
			Annotations    map[string]string
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, false, err
		}
		if event.AuditID == id && event.Stage != "ResponseStarted" {
			return event.Annotations, true, nil
		}
	}
}
