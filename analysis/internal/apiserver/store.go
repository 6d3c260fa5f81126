package apiserver

import (
	"bytes"
	"context"
	"maps"
	"slices"
)

// store lays records over what the server keeps in etcd for itself.
type store struct {
	etcd    *etcd
	laid    records
	covered records  // what was there before, nil for nothing
	changed []string // keys that the server's informers may not have seen yet
}

// lay makes wanted the records that lie over the server's own. A nil value hides a key.
func (s *store) lay(ctx context.Context, wanted records) error {
	for _, key := range slices.Sorted(maps.Keys(s.laid)) {
		if _, stays := wanted[key]; !stays {
			if err := s.write(ctx, key, s.covered[key]); err != nil {
				return err
			}
			delete(s.laid, key)
			delete(s.covered, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		current, laid := s.laid[key]
		if laid && bytes.Equal(current, wanted[key]) {
			continue
		}
		if !laid {
			original, err := s.etcd.get(ctx, key, 0)
			if err != nil {
				return err
			}
			s.covered[key] = original
		}
		if err := s.write(ctx, key, wanted[key]); err != nil {
			return err
		}
		s.laid[key] = wanted[key]
	}
	return nil
}

// undo takes back what the server has written since a revision. A deletion leaves no trace, so its key must be named.
func (s *store) undo(ctx context.Context, revision int64, deleted string) error {
	keys, err := s.etcd.writtenSince(ctx, revision)
	if err != nil {
		return err
	}
	for _, key := range append(keys, deleted) {
		before, err := s.etcd.get(ctx, key, revision)
		if err != nil {
			return err
		}
		if err := s.write(ctx, key, before); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) write(ctx context.Context, key string, value []byte) error {
	s.changed = append(s.changed, key)
	return s.etcd.set(ctx, key, value)
}
