package dev.tarn.sql.googlesql.syntax;

import java.util.List;

/** A type as it is written. */
public sealed interface TypeName {
  int offset();

  /** A name in upper case, with the parameters of a type such as {@code NUMERIC(10, 2)}. */
  record Simple(int offset, String name, List<String> parameters) implements TypeName {}

  /** {@code ARRAY<element>}. */
  record ArrayOf(int offset, TypeName element) implements TypeName {}

  /** {@code STRUCT<fields>}. */
  record StructOf(int offset, List<Field> fields) implements TypeName {}

  /** The name of an anonymous field is empty. */
  record Field(String name, TypeName type) {}
}
