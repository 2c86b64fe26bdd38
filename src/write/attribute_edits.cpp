#include "write/attribute_edits.hpp"

#include "write/session/writer.hpp"

namespace slab {
namespace {

void edit_header(const Object& object, EditSession::Repeatable edit) {
  Writer& writer = writer_of(object);
  writer.objects().is_own(object.address) ? writer.session().edit(edit.action)
                                          : writer.session().edit_repeatably(std::move(edit));
}

}  // namespace

void write_attribute(const Object& object, const std::string& name, const StoredType& type,
                     const Extent& extent, Rows rows) {
  if (name.empty()) fail(Cause::bad_argument, "the attribute's name is empty");
  require_fitting_message(name.size(), "the name");
  if (rows.elements().count != extent.size()) {
    fail(Cause::bad_argument, "the space has {} elements, and there are {} values", extent.size(),
         rows.elements().count);
  }
  Writer& writer = writer_of(object);
  // Returns false if replacing another could stop halfway, and it may not.
  const auto put = [&session = writer.session(), address = object.address, name, type, extent](
                       Editor& editor, const Rows& values, bool may_replace) {
    if (type.type->has_variable_part()) {
      session.continue_heap(
          editor, address, [address, name](Editor& later) { later.read_attribute(address, name); });
    }
    return editor.write_attribute(address, name, type, extent, values.elements(), may_replace);
  };
  // Replacing can stop halfway, so only that needs a way back on an object of our own.
  bool is_written = false;
  if (writer.objects().is_own(object.address)) {
    writer.session().edit([&](Editor& editor) { is_written = put(editor, rows, false); });
  }
  if (!is_written) {
    const auto kept = std::make_shared<const Rows>(std::move(rows));
    writer.session().edit_repeatably(
        {[put, kept](Editor& editor) { put(editor, *kept, true); }, kept->nbytes() + name.size()});
  }
  writer.note_change();
}

void delete_attribute(const Object& object, const std::string& name) {
  const auto was_there = std::make_shared<bool>();
  edit_header(object, {[was_there, address = object.address, name](Editor& editor) {
                         *was_there = editor.delete_attribute(address, name);
                       },
                       name.size()});
  if (!*was_there) fail(Cause::not_found, "there is no attribute {}", quote(name));
  writer_of(object).note_change();
}

void set_comment(const Object& object, const std::string& comment) {
  require_fitting_message(comment.size(), "the comment");
  edit_header(object, {[address = object.address, comment](Editor& editor) {
                         editor.set_comment(address, comment);
                       },
                       comment.size()});
  writer_of(object).note_change();
}

}  // namespace slab
