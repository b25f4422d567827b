// Package jceks encrypts a file channel with keys from a JCEKS key store.
//
// # Sealed format, version 1
//
//	1 byte    the version, 1
//	2 bytes   n, big-endian
//	n bytes   the alias of the store's key
//	24 bytes  a random salt
//	4 bytes   a counter, big-endian
//	the rest  AES-256-GCM ciphertext, and its 16-byte tag
//
// The AES key is HKDF-SHA256 of the store's key, with the salt and the info
// "flumec sealed record 1". The nonce is eight zero bytes and the counter, and
// all that precedes the ciphertext is authenticated with it. A writer draws a
// new salt when it starts and then after each gigabyte or so, and counts from
// zero under each, so no key and nonce ever meet twice.
package jceks

// Config describes the key store of an encrypted file channel.
//
//flumec:component keyprovider jceksfile org.apache.flume.channel.file.encryption.JCEFileKeyProvider$Builder org.apache.flume.channel.file.encryption.JCEFileKeyProvider
type Config struct {
	// The JCEKS file.
	KeyStoreFile string `key:"keyStoreFile" flags:"required"`
	// The file that holds its password.
	KeyStorePasswordFile string `key:"keyStorePasswordFile" flags:"required"`
	// The aliases of the keys. Keep an old one for as long as events encrypted with it are queued.
	Keys []Key `key:"keys" flags:"required"`
}

// Key describes one key of the store.
type Key struct {
	Alias string `flags:"name"`
	// The file that holds the key's password, if that is not the store's.
	PasswordFile string `key:"keys.$.passwordFile"`
}
