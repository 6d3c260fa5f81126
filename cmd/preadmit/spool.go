package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// spoolMemory is how much a spool holds before it moves to a file.
const spoolMemory = 1 << 20

// A spool holds bytes that must be read again later, and may be too many for memory. Its zero value is empty.
type spool struct {
	memory []byte
	file   *os.File
	size   int64
}

func (s *spool) Write(data []byte) (int, error) {
	if s.memory = append(s.memory, data...); len(s.memory) > spoolMemory {
		return len(data), s.flush()
	}
	return len(data), nil
}

func (s *spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "preadmit-"); err == nil {
			// An export has Secrets, so nothing must outlast a killed process. Windows refuses this, and leaves it to close.
			_ = os.Remove(s.file.Name())
		}
	}
	if err == nil {
		_, err = s.file.Write(s.memory)
	}
	if err != nil {
		return fmt.Errorf("this much input needs a temporary file: %w; set TMPDIR to a folder with room", err)
	}
	s.size, s.memory = s.size+int64(len(s.memory)), s.memory[:0]
	return nil
}

// contents gives all that has been written.
func (s *spool) contents() (*io.SectionReader, error) {
	if s.file == nil {
		return io.NewSectionReader(bytes.NewReader(s.memory), 0, int64(len(s.memory))), nil
	}
	err := s.flush()
	return io.NewSectionReader(s.file, 0, s.size), err
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
