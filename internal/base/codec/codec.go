// Package codec packs structs into bytes for temporary files. One function
// lists a struct's fields and serves both directions, so the two cannot drift
// apart. The encoding is private to one run and has no version.
package codec

import "encoding/binary"

// Codec either appends fields to a buffer or reads them from a string.
type Codec struct {
	out     []byte
	in      string
	reading bool
}

// Writer returns a Codec that appends to buffer.
func Writer(buffer []byte) Codec { return Codec{out: buffer} }

// Reader returns a Codec that reads what a Writer wrote. The strings that it
// yields share data's memory.
func Reader(data string) Codec { return Codec{in: data, reading: true} }

// Reading reports the direction.
func (c *Codec) Reading() bool { return c.reading }

// Bytes returns what was written.
func (c *Codec) Bytes() []byte { return c.out }

// Uint codes an unsigned integer.
func (c *Codec) Uint(v *uint64) {
	if !c.reading {
		c.out = binary.AppendUvarint(c.out, *v)
		return
	}
	var value uint64
	for i := 0; i < len(c.in); i++ {
		value |= uint64(c.in[i]&0x7f) << (7 * i)
		if c.in[i] < 0x80 {
			c.in = c.in[i+1:]
			break
		}
	}
	*v = value
}

// Int codes any signed or small integer.
func Int[T ~int | ~int64 | ~uint8](c *Codec, v *T) {
	zigzag := uint64(int64(*v)<<1 ^ int64(*v)>>63)
	c.Uint(&zigzag)
	*v = T(int64(zigzag>>1) ^ -int64(zigzag&1))
}

// Fixed codes a number that is seldom small, such as a hash.
func (c *Codec) Fixed(v *uint64) {
	const size = 8
	switch {
	case !c.reading:
		c.out = binary.LittleEndian.AppendUint64(c.out, *v)
	case len(c.in) >= size:
		*v, c.in = binary.LittleEndian.Uint64([]byte(c.in[:size])), c.in[size:]
	}
}

// Bools codes up to 64 flags.
func (c *Codec) Bools(flags ...*bool) {
	var bits uint64
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	c.Uint(&bits)
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

// Strings codes each of its arguments.
func (c *Codec) Strings(values ...*string) {
	for _, v := range values {
		size := uint64(len(*v))
		c.Uint(&size)
		if c.reading {
			size = min(size, uint64(len(c.in)))
			*v, c.in = c.in[:size], c.in[size:]
		} else {
			c.out = append(c.out, *v...)
		}
	}
}

// Len codes the length of a slice and, when reading, allocates it. The caller codes the elements.
func Len[T any](c *Codec, slice *[]T) {
	size := uint64(len(*slice))
	c.Uint(&size)
	if c.reading && size > 0 {
		*slice = make([]T, min(size, uint64(len(c.in))))
	}
}
