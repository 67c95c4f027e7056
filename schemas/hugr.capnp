# The binary form of the HUGR model, versions 1.0 and 1.1. Ordinals and types fix the wire layout and so
# equal upstream's. Nodes, regions and terms refer to each other by their index in their module's tables.
@0xd4f1c6a87b3e9052;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("hugrun::wire");

struct Version {
  major @0 :UInt32;
  minor @1 :UInt32;
  patch @2 :UInt32;
}

struct Package {
  modules @0 :List(Module);
  version @1 :Version;
}

struct Module {
  rootRegion @0 :UInt32;
  nodes @1 :List(Node);
  regions @2 :List(Region);
  terms @3 :List(Term);
}

struct Node {
  operation @0 :Operation;
  inputLinks @1 :List(UInt32);
  outputLinks @2 :List(UInt32);
  regions @3 :List(UInt32);
  metaTerms @4 :List(UInt32);
  signaturePlusOne @5 :UInt32;  # 0 for none.
}

struct Operation {
  union {
    customTerm @0 :UInt32;
    dfg @1 :Void;
    cfg @2 :Void;
    block @3 :Void;
    funcDefn @4 :Symbol;
    funcDecl @5 :Symbol;
    aliasDefn :group {
      symbol @6 :Symbol;
      valueTerm @14 :UInt32;
    }
    aliasDecl @7 :Symbol;
    invalid @8 :Void;
    tailLoop @9 :Void;
    conditional @10 :Void;
    import :group {
      name @11 :Text;
      version @15 :Version;  # Null for none.
    }
    constructorDecl @12 :Symbol;
    operationDecl @13 :Symbol;
  }
}

struct Symbol {
  name @0 :Text;
  parameters @1 :List(Parameter);
  constraintTerms @2 :List(UInt32);
  signatureTerm @3 :UInt32;
  visibility @4 :Visibility;
  version @5 :Version;  # Null for none.

  struct Parameter {
    name @0 :Text;
    kindTerm @1 :UInt32;
  }

  enum Visibility {
    unspecified @0;
    private @1;
    public @2;
  }
}

struct Region {
  kind @0 :Kind;
  sourceLinks @1 :List(UInt32);
  targetLinks @2 :List(UInt32);
  children @3 :List(UInt32);
  metaTerms @4 :List(UInt32);
  signaturePlusOne @5 :UInt32;  # 0 for none.
  scope @6 :Scope;              # Null where the region shares its parent's link numbers.

  enum Kind {
    dataflow @0;
    controlFlow @1;
    module @2;
  }

  struct Scope {
    links @0 :UInt32;
    ports @1 :UInt32;
  }
}

struct Term {
  union {
    apply :group {
      symbolNode @0 :UInt32;
      arguments @1 :List(UInt32);
    }
    variable :group {
      node @2 :UInt32;
      index @3 :UInt16;
    }
    list @4 :List(Part);
    string @5 :Text;
    nat @6 :UInt64;
    bytes @7 :Data;
    float @8 :Float64;
    functionRegion @9 :UInt32;
    wildcard @10 :Void;
    tuple @11 :List(Part);
  }

  struct Part {
    union {
      item @0 :UInt32;
      splice @1 :UInt32;
    }
  }
}
