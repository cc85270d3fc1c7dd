package object

import "sync"

// SyncMap is a sync.Map with types.
type SyncMap[K comparable, V any] struct{ m sync.Map }

// Load returns a key's value, and whether it has one.
func (s *SyncMap[K, V]) Load(key K) (V, bool) {
	stored, ok := s.m.Load(key)
	v, _ := stored.(V)
	return v, ok
}

// Get returns a key's value, or the zero value.
func (s *SyncMap[K, V]) Get(key K) V {
	v, _ := s.Load(key)
	return v
}

// LoadOrStore returns a key's value, which is fresh if it had none.
func (s *SyncMap[K, V]) LoadOrStore(key K, fresh V) V {
	stored, _ := s.m.LoadOrStore(key, fresh)
	v, _ := stored.(V)
	return v
}

// Store sets a key's value.
func (s *SyncMap[K, V]) Store(key K, v V) { s.m.Store(key, v) }

// Delete removes a key.
func (s *SyncMap[K, V]) Delete(key K) { s.m.Delete(key) }

// All yields each entry.
func (s *SyncMap[K, V]) All(yield func(K, V) bool) {
	s.m.Range(func(storedKey, stored any) bool {
		key, _ := storedKey.(K)
		v, _ := stored.(V)
		return yield(key, v)
	})
}
