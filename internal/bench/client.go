//go:build linux

package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"os/exec"
	"strings"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"
)

type object = map[string]any

// client plays an editor with one open file.
type client struct {
	server    *exec.Cmd
	conn      jsonrpc2.Conn
	published chan publication

	path, text string
	version    int
}

type publication struct {
	URI         uri.URI
	Version     int
	Diagnostics []struct{ Code any }
}

func startClient(dir string, command ...string) *client {
	c := &client{server: exec.Command(command[0], command[1:]...), published: make(chan publication, 1<<16)}
	pipes := struct {
		io.Reader
		io.WriteCloser
	}{must(c.server.StdoutPipe()), must(c.server.StdinPipe())}
	check(c.server.Start())
	c.conn = jsonrpc2.NewConn(jsonrpc2.NewStream(pipes))
	c.conn.Go(context.Background(), c.receive)
	c.call("initialize", object{
		"processId": nil, "rootUri": uri.File(dir), "workspaceFolders": []object{{"uri": uri.File(dir), "name": "bench"}},
		"capabilities": object{
			"workspace": object{
				"configuration": true, "didChangeWatchedFiles": object{"dynamicRegistration": true},
				"codeLens": object{"refreshSupport": true},
			},
			"experimental": object{"preadmit": object{"notifications": true}},
			"textDocument": object{"publishDiagnostics": object{"versionSupport": true}},
		},
	})
	c.notify("initialized", object{})
	return c
}

func (c *client) receive(_ context.Context, request *jsonrpc2.Request) (any, error) {
	switch request.Method() {
	case "textDocument/publishDiagnostics":
		var p publication
		check(json.Unmarshal(request.Params(), &p))
		c.published <- p
	case "workspace/configuration":
		var asked struct{ Items []struct{ Section string } }
		check(json.Unmarshal(request.Params(), &asked))
		answers := make([]object, len(asked.Items))
		for i, item := range asked.Items {
			if answers[i] = (object{}); item.Section == "yaml" { // or yaml-language-server would download schemas
				answers[i] = object{"validate": true, "schemaStore": object{"enable": false}, "kubernetesCRDStore": object{"enable": false}}
			}
		}
		return answers, nil
	}
	return nil, nil
}

func (c *client) call(method string, params any) any {
	var result any
	must(c.conn.Call(context.Background(), method, params, &result))
	return result
}

func (c *client) notify(method string, params any) {
	check(c.conn.Notify(context.Background(), method, params))
}

func (c *client) document() object { return object{"uri": uri.File(c.path)} }

func (c *client) open(path string) {
	c.path, c.text, c.version = path, read(path), 1
	c.notify("textDocument/didOpen",
		object{"textDocument": object{"uri": uri.File(path), "languageId": "yaml", "version": 1, "text": c.text}})
}

// position serves for text that is ASCII on the line in question.
func (c *client) position(offset int) object {
	before := c.text[:offset]
	return object{"line": strings.Count(before, "\n"), "character": offset - strings.LastIndexByte(before, '\n') - 1}
}

func (c *client) edit(start, end int, text string) {
	change := object{"range": object{"start": c.position(start), "end": c.position(end)}, "text": text}
	c.text, c.version = c.text[:start]+text+c.text[end:], c.version+1
	c.notify("textDocument/didChange",
		object{"textDocument": object{"uri": uri.File(c.path), "version": c.version}, "contentChanges": []object{change}})
}

// save writes the text, and tells the server as an editor and its file watcher do.
func (c *client) save() {
	write(c.path, c.text)
	c.notify("textDocument/didSave", object{"textDocument": c.document()})
	c.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": uri.File(c.path), "type": 2}}})
}

// await waits for diagnostics of a file that satisfy wanted.
func (c *client) await(path string, wanted func(publication) bool) {
	for giveUp := time.After(time.Minute); ; {
		select {
		case p := <-c.published:
			if p.URI.FsPath() == path && wanted(p) {
				return
			}
		case <-giveUp:
			log.Fatalf("no diagnostics for %s", path)
		}
	}
}

// stop gives the server's highest resident memory.
func (c *client) stop() int64 {
	c.call("shutdown", nil)
	c.notify("exit", nil)
	_ = c.server.Wait() // the peer's status does not matter
	return peakMegabytes(c.server.ProcessState)
}
