// The boundary between hugrun and a plugin. It is C, so the two may have different compilers and C++
// libraries. Authors use plugin.hpp, which is written on top of it.
//
// A function that returns `const char*` gives null for success, or else a message that lasts until the same
// side next fails on that thread. No exception crosses. What a call is given lasts until it returns.

#pragma once

#include <stddef.h>
#include <stdint.h>

/// Any change to this file raises the version, and hugrun loads only plugins of its own.
#define HUGRUN_PLUGIN_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

struct HugrunText {
    const char* data;
    size_t size;
};

/// A `hugrun::Term`, whose `Form` is given by its number. Terms may share their items.
struct HugrunTerm {
    uint32_t form;
    uint32_t is_copyable;
    uint64_t number;
    struct HugrunText text;
    const struct HugrunTerm* const* items;
    size_t count;
};

enum HugrunQubitAction { kHugrunAllocate, kHugrunMeasure, kHugrunReset, kHugrunDiscard };
enum HugrunOutputKind { kHugrunBool, kHugrunInt, kHugrunUint, kHugrunFloat };

/// One call of an implementation, for one shot or several. Word i of the shot in row r is at `i * rows + r`.
///
/// A value is a run of words. An integer is zero-extended. A tuple or an array is its parts in order. Any
/// other sum is its tag and then the fields of every variant, of which only one's have a meaning.
struct HugrunCall {
    size_t rows;
    const uint64_t* in;
    /// The results, and then the inputs that are changed.
    uint64_t* out;
    /// The plugin sets this to the row that it is working on, for which the functions below act. If one of
    /// them fails, so does the call.
    size_t row;

    struct HugrunText (*string)(struct HugrunCall*, uint64_t word);
    const char* (*add_string)(struct HugrunCall*, struct HugrunText text, uint64_t* word);
    /// Takes an object, which is destroyed when it is released or dropped, or else once its shot has ended.
    /// No handle is 0.
    const char* (*keep)(struct HugrunCall*, void* object, void (*destroy)(void*), uint64_t* handle);
    const char* (*object)(struct HugrunCall*, uint64_t handle, void** object);
    const char* (*release)(struct HugrunCall*, uint64_t handle);

    /// Fails if the run has been stopped. A call of many slow rows should ask now and then.
    const char* (*go_on)(struct HugrunCall*);
    /// This needs `kHugrunOwnRow` at least, and the rest need `kHugrunContext`.
    uint64_t (*shot)(struct HugrunCall*);

    uint64_t (*random)(struct HugrunCall*);
    /// The shot's own word for this key, which starts as 0.
    const char* (*state)(struct HugrunCall*, const void* key, uint64_t** word);
    const char* (*output)(struct HugrunCall*, struct HugrunText tag, enum HugrunOutputKind, uint64_t word);
    const char* (*gate)(struct HugrunCall*, struct HugrunText name, const uint64_t* qubits,
                        size_t qubit_count, const double* half_turns, size_t angle_count);
    /// `word` brings the qubit, and takes back a new qubit or an outcome.
    const char* (*act)(struct HugrunCall*, enum HugrunQubitAction, uint64_t* word);
};

/// A place where a program uses an implementation.
struct HugrunUse {
    /// The function type that the definition gives, which may have variables.
    const struct HugrunTerm* declared;
    /// The same with the list of `arguments` put in. These are null if the plugin is only to check.
    const struct HugrunTerm* signature;
    const struct HugrunTerm* arguments;
    /// How many words a value of this type takes.
    const char* (*words)(const struct HugrunUse*, const struct HugrunTerm* type, size_t* count);
};

/// The inputs that are lent or changed are also the last outputs, in their order.
enum HugrunPassing { kHugrunTaken, kHugrunLent, kHugrunChanged };

enum HugrunNeeds {
    /// Shots with equal inputs may share a row.
    kHugrunInputs,
    kHugrunOwnRow,
    kHugrunContext,
};

/// What a plugin makes for a `HugrunUse`.
struct HugrunBound {
    /// hugrun provides this, with a `kHugrunTaken` for each input.
    enum HugrunPassing* passing;
    enum HugrunNeeds needs;
    size_t input_words;
    size_t output_words;

    void* data;
    void (*destroy)(void* data);
    /// It may be called on several threads at once.
    const char* (*run)(void* data, struct HugrunCall*);
    /// In place of `run`, for one or two words in and one out. It must be defined for all words.
    uint64_t (*formula)(uint64_t a, uint64_t b);
};

/// A constant's one argument is its JSON payload. Like a symbol, it has no inputs and one output.
enum HugrunRole { kHugrunOp, kHugrunFunction, kHugrunSymbol, kHugrunConstant };

/// What a plugin registers with. hugrun owns each `data`, even if the registration fails.
struct HugrunHost {
    const char* (*define)(struct HugrunHost*, struct HugrunText json);
    const char* (*tag)(struct HugrunHost*, struct HugrunText tag);
    /// A value is so many words of plain data or, with 0, the handle of an object.
    const char* (*type)(struct HugrunHost*, struct HugrunText name, size_t words);
    const char* (*implement)(struct HugrunHost*, enum HugrunRole, struct HugrunText name, void* data,
                             void (*destroy)(void* data),
                             const char* (*bind)(void* data, const struct HugrunUse*, struct HugrunBound*));
    /// `declared` may be null. `computed` lasts until the next call on that thread.
    const char* (*signature)(struct HugrunHost*, struct HugrunText name, void* data,
                             void (*destroy)(void* data),
                             const char* (*compute)(void* data, const struct HugrunTerm* arguments,
                                                    const struct HugrunTerm* declared,
                                                    const struct HugrunTerm** computed));
};

// A shared library exports these two.
__attribute__((visibility("default"))) uint32_t hugrun_plugin_version(void);
__attribute__((visibility("default"))) const char* hugrun_plugin_set_up(struct HugrunHost* host);

#ifdef __cplusplus
}
#endif
