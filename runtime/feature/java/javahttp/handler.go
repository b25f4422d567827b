// Package javahttp runs a Java class as the handler of an http source. It is apart
// from package java so that other agents do not link net/http.
package javahttp

import (
	"context"
	"errors"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/java/internal/jvm"
	"github.com/flumec/flumec/runtime/handler"
)

// maxConcurrent bounds the requests in the JVM, each of which has a thread there.
const maxConcurrent = 16

type hosted struct {
	// sessions is a stack, so that a light load keeps to one thread.
	sessions chan []*jvm.Session
	turns    chan struct{}
}

// Handler returns a handler that runs a class. With sharesEvents, a Java interceptor
// follows it, and gets the very objects that it returns.
func Handler(machine *jvm.Machine, class jvm.Class, sharesEvents bool) handler.Handler {
	describe := func(w *jvm.Writer) {
		w.Bool(sharesEvents)
		w.Class(class)
	}
	sessions := make([]*jvm.Session, maxConcurrent)
	for i := range sessions {
		sessions[i] = &jvm.Session{Machine: machine, Kind: "handler", Owner: "the handler of source " + class.Name, Describe: describe}
	}
	machine.OpenAtStart(sessions[maxConcurrent-1])
	h := &hosted{sessions: make(chan []*jvm.Session, 1), turns: make(chan struct{}, maxConcurrent)}
	h.sessions <- sessions
	return h
}

func (h *hosted) borrow() *jvm.Session {
	h.turns <- struct{}{}
	idle := <-h.sessions
	s := idle[len(idle)-1]
	h.sessions <- idle[:len(idle)-1]
	return s
}

func (h *hosted) giveBack(s *jvm.Session) {
	h.sessions <- append(<-h.sessions, s)
	<-h.turns
}

func (h *hosted) Handle(r *http.Request, body []byte, b *event.Batch) error {
	session := h.borrow()
	defer h.giveBack(session)

	ctx := context.Background()
	if err := session.Open(ctx); err != nil {
		return handler.Refuse(http.StatusServiceUnavailable, "the handler is not running; the agent's log says why")
	}
	writeRequest(session.Begin(), r, body)
	reply, err := session.Call(ctx, b)
	if _, threw := errors.AsType[jvm.Thrown](err); threw {
		return err
	}
	if err != nil {
		return handler.Refuse(http.StatusServiceUnavailable, "the handler has stopped; the agent's log says why")
	}
	if !reply.Bool() {
		return handler.Refuse(http.StatusBadRequest, "Bad request from client. %s", reply.Text())
	}
	b.Provenance.Ticket = reply.Long()
	reply.Events(b)
	return reply.Err()
}

func writeRequest(w *jvm.Writer, r *http.Request, body []byte) {
	mediaType, typeParameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // A bad one names no charset.
	texts := getters(r)
	if charset := typeParameters["charset"]; charset != "" {
		texts["getCharacterEncoding"] = charset
	} else if mediaType == "application/json" {
		texts["getCharacterEncoding"] = "utf-8" // as Jetty assumes
	}
	w.Map(texts)

	headers := r.Header.Clone()
	headers.Set("Host", r.Host)
	writeLists(w, headers)

	parameters := r.URL.Query()
	if r.Method == http.MethodPost && mediaType == "application/x-www-form-urlencoded" {
		form, _ := url.ParseQuery(string(body)) // It returns the pairs that are sound.
		for name, values := range form {
			parameters[name] = append(parameters[name], values...)
		}
	}
	writeLists(w, parameters)

	cookies := map[string]string{}
	for _, cookie := range r.Cookies() {
		cookies[cookie.Name] = cookie.Value
	}
	w.Map(cookies)
	w.Bytes(body)
}

// getters returns the results of HttpServletRequest's methods. One that is absent is null.
func getters(r *http.Request) map[string]string {
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	remoteHost, remotePort, _ := net.SplitHostPort(r.RemoteAddr) // It comes from the socket.
	localHost, localPort := "", "0"
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr); ok {
		localHost, localPort, _ = net.SplitHostPort(local.String())
	}
	path, query, hasQuery := strings.Cut(r.URL.RequestURI(), "?")
	texts := map[string]string{
		"getMethod": r.Method, "getProtocol": r.Proto, "getScheme": scheme, "isSecure": strconv.FormatBool(r.TLS != nil),
		"getRequestURI": path, "getRequestURL": scheme + "://" + r.Host + path, "getServletPath": r.URL.Path, "getContextPath": "",
		"getRemoteAddr": remoteHost, "getRemoteHost": remoteHost, "getRemotePort": remotePort,
		"getLocalAddr": localHost, "getLocalName": localHost, "getLocalPort": localPort,
		"getServerName": (&url.URL{Host: r.Host}).Hostname(), "getServerPort": localPort,
		"getContentLength": "-1",
	}
	if hasQuery {
		texts["getQueryString"] = query
	}
	if contentType := r.Header.Get("Content-Type"); contentType != "" {
		texts["getContentType"] = contentType
	}
	if r.Header.Get("Content-Length") != "" {
		texts["getContentLength"] = strconv.FormatInt(r.ContentLength, 10)
	}
	return texts
}

func writeLists(w *jvm.Writer, lists map[string][]string) {
	w.Int(len(lists))
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		w.Text(name)
		w.Texts(lists[name])
	}
}
