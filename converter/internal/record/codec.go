package record

import "github.com/hindspan/hindspan/internal/base/codec"

// Append packs r, apart from its Origin and Moved, onto buffer.
func (r *Record) Append(buffer []byte) []byte {
	c := codec.Writer(buffer)
	r.code(&c)
	return c.Bytes()
}

// Decode unpacks what Append packed.
func Decode(data string) *Record {
	c := codec.Reader(data)
	r := new(Record)
	r.code(&c)
	return r
}

func (r *Record) code(c *codec.Codec) {
	codec.Int(c, &r.Kind)
	c.Uint(&r.ID)
	codec.Int(c, &r.Line)
	codec.Int(c, &r.Start)
	codec.Int(c, &r.Duration)
	c.Bools(&r.Coarse, &r.Incomplete, &r.TimedByWrapper, &r.Guessed, &r.Unfinished)
	switch r.Kind {
	case KindBlock:
		present(&r.Block).code(c)
	case KindEtcdTrace, KindEtcdWarning, KindEtcdStats:
		present(&r.Etcd).code(c)
	case KindAudit, KindRequestLine:
		present(&r.Request).code(c)
	case KindEvent:
		present(&r.Event).code(c)
	case KindSQL:
		present(&r.SQL).code(c)
	case KindCalls:
		present(&r.Calls).code(c)
	}
}

func present[T Block | Etcd | Request | Event | SQL | Calls](part **T) *T {
	if *part == nil {
		*part = new(T)
	}
	return *part
}

func (b *Block) code(c *codec.Codec) {
	c.Strings(&b.LogID, &b.Name, &b.Fields)
	codec.Int(c, &b.Lag)
	c.Bools(&b.StartDerived)
	codec.Len(c, &b.Items)
	for i := range b.Items {
		item := &b.Items[i]
		c.Strings(&item.Name, &item.Fields)
		codec.Int(c, &item.At)
		codec.Int(c, &item.Duration)
		codec.Int(c, &item.Depth)
		c.Bools(&item.Nested, &item.Guessed)
	}
}

func (e *Etcd) code(c *codec.Codec) {
	c.Strings(&e.LogID, &e.Operation, &e.Detail, &e.Request, &e.Response, &e.Prefix, &e.Expected, &e.Error, &e.Method, &e.Remote)
	for _, n := range [...]*int64{&e.RequestCount, &e.RequestSize, &e.ResponseCount, &e.ResponseSize} {
		codec.Int(c, n)
	}
	codec.Len(c, &e.Steps)
	for i := range e.Steps {
		step := &e.Steps[i]
		c.Strings(&step.Name, &step.Fields)
		codec.Int(c, &step.Duration)
		c.Bools(&step.Guessed)
	}
}

func (r *Request) code(c *codec.Codec) {
	c.Strings(&r.AuditID, &r.Verb, &r.URI, &r.User, &r.UserAgent, &r.Client, &r.Message)
	codec.Int(c, &r.Status)
	c.Bools(&r.Hijacked)
	codeFields(c, &r.Fields)
}

func (e *Event) code(c *codec.Codec) {
	codec.Int(c, &e.Type)
	c.Strings((*string)(&e.Signal), &e.Message, (*string)(&e.Subject.Type), &e.Subject.Name, &e.AuditID)
	codeFields(c, &e.Fields)
	codec.Int(c, &e.Amount)
}

func (s *SQL) code(c *codec.Codec) {
	c.Strings(&s.Verb, &s.Name, &s.Key, &s.RangeEnd)
	codec.Int(c, &s.Purpose)
}

func codeFields(c *codec.Codec, fields *[]Field) {
	codec.Len(c, fields)
	for i := range *fields {
		c.Strings(&(*fields)[i].Key, &(*fields)[i].Value)
	}
}

func (b *Calls) code(c *codec.Codec) {
	codec.Len(c, &b.Requests)
	for i := range b.Requests {
		r := &b.Requests[i]
		c.Strings(&r.Client, &r.Agent, &r.User, &r.Address, &r.Verb, &r.Group, &r.Resource, &r.Subresource, &r.Namespace)
		c.Strings(&r.Reason, &r.Webhook, &r.PriorityLevel)
		codec.Int(c, &r.Status)
		c.Bools(&r.IsStream, &r.IsUnpaged, &r.IsFailure, &r.IsStreamedList)
	}
	codec.Len(c, &b.Calls)
	codec.Len(c, &b.IDs)
	for i := range b.Calls {
		call := &b.Calls[i]
		c.Fixed(&b.IDs[i])
		codec.Int(c, &call.End)
		codec.Int(c, &call.Duration)
		codec.Int(c, &call.Excused)
		codec.Int(c, &call.Request)
		codec.Int(c, &call.Line)
		c.Strings(&call.Name)
	}
	codec.Len(c, &b.Received)
	for i := range b.Received {
		r := &b.Received[i]
		c.Fixed(&r.ID)
		codec.Int(c, &r.At)
		codec.Int(c, &r.Line)
		r.Request.code(c)
	}
	c.Bools(&b.LacksIDs)
}
