package apiserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// etcd speaks to etcd's JSON gateway. Its Go client would add its start-up time to every run of the program.
type etcd struct {
	url  string
	http *http.Client
}

type keyRange struct {
	Key            []byte `json:"key"`
	End            []byte `json:"range_end,omitempty"`
	Revision       int64  `json:"revision,omitempty"`
	MinModRevision int64  `json:"min_mod_revision,omitempty"`
	KeysOnly       bool   `json:"keys_only,omitempty"`
}

type keyValue struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

type rangeReply struct {
	Header struct {
		Revision int64 `json:"revision,string"`
	} `json:"header"`
	Pairs []keyValue `json:"kvs"`
}

func (e *etcd) call(ctx context.Context, method string, input any) (*rangeReply, error) {
	body, err := json.Marshal(input)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url+"/v3/kv/"+method, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	reply, err := exchange(e.http, request)
	if err != nil {
		return nil, err
	}
	if !reply.ok() {
		return nil, fmt.Errorf("etcd: %s", reply.body)
	}
	var output rangeReply
	return &output, json.Unmarshal(reply.body, &output)
}

func (e *etcd) revision(ctx context.Context) (int64, error) {
	reply, err := e.call(ctx, "range", keyRange{Key: []byte("/")})
	if err != nil {
		return 0, err
	}
	return reply.Header.Revision, nil
}

// get returns a key's value at a revision, 0 being the latest, or nil if it had none.
func (e *etcd) get(ctx context.Context, key string, revision int64) ([]byte, error) {
	reply, err := e.call(ctx, "range", keyRange{Key: []byte(key), Revision: revision})
	if err != nil || len(reply.Pairs) == 0 {
		return nil, err
	}
	return reply.Pairs[0].Value, nil
}

// set writes a key, or deletes it for a nil value.
func (e *etcd) set(ctx context.Context, key string, value []byte) (err error) {
	if value == nil {
		_, err = e.call(ctx, "deleterange", keyRange{Key: []byte(key)})
	} else {
		_, err = e.call(ctx, "put", keyValue{[]byte(key), value})
	}
	return err
}

// writtenSince lists the server's keys that exist and were written after a revision.
func (e *etcd) writtenSince(ctx context.Context, revision int64) ([]string, error) {
	reply, err := e.call(ctx, "range",
		keyRange{Key: []byte("/registry/"), End: []byte("/registry0"), MinModRevision: revision + 1, KeysOnly: true})
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, pair := range reply.Pairs {
		keys = append(keys, string(pair.Key))
	}
	return keys, nil
}
