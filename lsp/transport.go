package lsp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// maxFrameBytes leaves room for the largest file that is checked, escaped as JSON.
const maxFrameBytes = 64 << 20

// stream writes as jsonrpc2 does, but reads for itself: the library's reader
// accepts frames of 1 GiB, and closes the connection on one that is not JSON.
type stream struct {
	jsonrpc2.Stream
	in *bufio.Reader
	// refused is told of each frame that was skipped.
	refused func(error)
}

func newStream(in io.Reader, out io.Writer, refused func(error)) *stream {
	return &stream{
		Stream:  jsonrpc2.NewHeaderStream(writeOnly{Writer: out}),
		in:      bufio.NewReader(in),
		refused: refused,
	}
}

type writeOnly struct {
	io.Reader
	io.Writer
}

func (writeOnly) Close() error { return nil }

// Read returns the next message. A bad frame of known length is answered and
// skipped; after a bad header there is no telling where the next frame starts.
func (s *stream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	for {
		length, err := s.readHeader()
		if err != nil {
			return nil, 0, err
		}
		message, err := s.readBody(length)
		var refusal *jsonrpc2.Error
		if !errors.As(err, &refusal) {
			return message, length, err
		}
		s.refused(refusal)
		if _, err := s.Write(ctx, jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, refusal)); err != nil {
			return nil, 0, err
		}
	}
}

// readHeader returns the Content-Length. The reader's buffer bounds each line.
func (s *stream) readHeader() (int64, error) {
	length := int64(-1)
	for {
		bytes, err := s.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return 0, fmt.Errorf("a header line is longer than %d bytes", s.in.Size())
		} else if err != nil {
			return 0, err
		}
		line := strings.TrimSpace(string(bytes))
		name, value, isField := strings.Cut(line, ":")
		switch {
		case line == "" && length >= 0:
			return length, nil
		case !isField:
			return 0, fmt.Errorf("expected a Content-Length header, got %q", line)
		case strings.EqualFold(name, "Content-Length"):
			if length, err = strconv.ParseInt(strings.TrimSpace(value), 10, 64); err != nil || length < 0 {
				return 0, fmt.Errorf("the header %q gives no length", line)
			}
		}
	}
}

func (s *stream) readBody(length int64) (jsonrpc2.Message, error) {
	if length > maxFrameBytes {
		if _, err := io.CopyN(io.Discard, s.in, length); err != nil {
			return nil, err
		}
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidRequest, "a message of %d bytes is over the limit of %d MiB", length, maxFrameBytes>>20)
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(s.in, body); err != nil {
		return nil, err
	}
	message, err := jsonrpc2.DecodeMessage(body)
	if err != nil {
		return nil, jsonrpc2.Errorf(jsonrpc2.ParseError, "a message is not JSON-RPC: %v", err)
	}
	return message, nil
}

// codec encodes payloads with the protocol package, which knows LSP's unions.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error)      { return protocol.Marshal(v) }
func (codec) Unmarshal(data []byte, v any) error { return protocol.Unmarshal(data, v) }

// rawJSON encodes one of our own values for a field that LSP leaves open.
func rawJSON(v any) protocol.LSPAny {
	data, err := protocol.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("%T is not JSON: %v", v, err))
	}
	return data
}
