"""Operations on strings and on spans of them."""
